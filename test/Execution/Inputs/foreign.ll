; Entries from another compiler, LLVM's, for modules.cpp.
target triple = "nvptx64-nvidia-cuda"

; y[i] += a * x[i] for each i below n.
define ptx_kernel void @axpy(i64 %n, i32 %a, ptr addrspace(1) %x, ptr addrspace(1) %y) "nvvm.maxntid"="192" {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, %threads
  %narrow = add i32 %first, %thread
  %i = zext i32 %narrow to i64
  %inside = icmp slt i64 %i, %n
  br i1 %inside, label %work, label %done

work:
  %xi = getelementptr i32, ptr addrspace(1) %x, i64 %i
  %yi = getelementptr i32, ptr addrspace(1) %y, i64 %i
  %factor = load i32, ptr addrspace(1) %xi
  %old = load i32, ptr addrspace(1) %yi
  %term = mul i32 %a, %factor
  %new = add i32 %old, %term
  store i32 %new, ptr addrspace(1) %yi
  br label %done

done:
  ret void
}
