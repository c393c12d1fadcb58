#error "this folder comes last"
