; Entries from another compiler, LLVM's, for modules.cpp and Textures.cpp.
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

; For each i below n, y[i] is the first channel at the i-th of the points, which are x, y and z.
define ptx_kernel void @sample3(i64 %texture, i32 %n, ptr addrspace(1) %points, ptr addrspace(1) %y) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %work, label %done

work:
  %at.x = getelementptr [3 x float], ptr addrspace(1) %points, i32 %i, i32 0
  %at.y = getelementptr [3 x float], ptr addrspace(1) %points, i32 %i, i32 1
  %at.z = getelementptr [3 x float], ptr addrspace(1) %points, i32 %i, i32 2
  %px = load float, ptr addrspace(1) %at.x
  %py = load float, ptr addrspace(1) %at.y
  %pz = load float, ptr addrspace(1) %at.z
  %texel = call {float, float, float, float} @llvm.nvvm.tex.unified.3d.v4f32.f32(i64 %texture, float %px, float %py, float %pz)
  %first = extractvalue {float, float, float, float} %texel, 0
  %yi = getelementptr float, ptr addrspace(1) %y, i32 %i
  store float %first, ptr addrspace(1) %yi
  br label %done

done:
  ret void
}

; All four channels at one point.
define ptx_kernel void @sample2(i64 %texture, float %px, float %py, ptr addrspace(1) %y) {
  %texel = call {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.f32(i64 %texture, float %px, float %py)
  store {float, float, float, float} %texel, ptr addrspace(1) %y
  ret void
}

define ptx_kernel void @sample1(i64 %texture, float %px, ptr addrspace(1) %y) {
  %texel = call {float, float, float, float} @llvm.nvvm.tex.unified.1d.v4f32.f32(i64 %texture, float %px)
  store {float, float, float, float} %texel, ptr addrspace(1) %y
  ret void
}
