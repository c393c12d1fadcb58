; Reports what the runtime passed. The last two words are an output's address and a value.
; Each block of each pass writes its epoch and its slot in the arena, then tags that slot.
; A value other than 0 is recorded as a fault.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @probe(ptr byval([34 x i64]) align 8 %block) "nvvm.maxntid"="64" {
  %words = load [34 x i64], ptr %block
  %first = extractvalue [34 x i64] %words, 0
  %blocks = extractvalue [34 x i64] %words, 1
  %pass = extractvalue [34 x i64] %words, 2
  %arena.word = extractvalue [34 x i64] %words, 4
  %epoch = extractvalue [34 x i64] %words, 5
  %record.word = extractvalue [34 x i64] %words, 6
  %site = extractvalue [34 x i64] %words, 7
  %out.word = extractvalue [34 x i64] %words, 32
  %value = extractvalue [34 x i64] %words, 33

  %id = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %id.wide = zext i32 %id to i64
  %own = add i64 %first, %id.wide
  %earlier = mul i64 %pass, %blocks
  %position = add i64 %earlier, %own

  %arena = inttoptr i64 %arena.word to ptr addrspace(1)
  %slot = getelementptr i64, ptr addrspace(1) %arena, i64 %own
  %tag = load i64, ptr addrspace(1) %slot
  store i64 %epoch, ptr addrspace(1) %slot

  %out = inttoptr i64 %out.word to ptr addrspace(1)
  %out.epoch = getelementptr [2 x i64], ptr addrspace(1) %out, i64 %position, i64 0
  %out.tag = getelementptr [2 x i64], ptr addrspace(1) %out, i64 %position, i64 1
  store i64 %epoch, ptr addrspace(1) %out.epoch
  store i64 %tag, ptr addrspace(1) %out.tag

  %fine = icmp eq i64 %value, 0
  br i1 %fine, label %done, label %fault

fault:
  %record = inttoptr i64 %record.word to ptr addrspace(1)
  %record.a = getelementptr i64, ptr addrspace(1) %record, i64 1
  %record.b = getelementptr i64, ptr addrspace(1) %record, i64 2
  store i64 %site, ptr addrspace(1) %record
  store i64 %value, ptr addrspace(1) %record.a
  store i64 %blocks, ptr addrspace(1) %record.b
  br label %done

done:
  ret void
}
