axle_compiler_library(axle-frontend
  SOURCES AssumeLayouts.cpp CheckSignature.cpp ErrorFilter.cpp FindKernels.cpp FindLambdas.cpp
          Frontend.cpp GenerateCode.cpp InspectFunctions.cpp ListKernels.cpp Reporter.cpp
          SourceFiles.cpp Spelling.cpp
  LINK axle-clang axle-lift
  PRECOMPILE <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/DeclTemplate.h>
             <clang/Frontend/CompilerInstance.h> <clang/Sema/Sema.h> <llvm/IR/Module.h>)
