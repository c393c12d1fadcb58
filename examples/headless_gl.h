// An OpenGL context with no display. A program with a window gets its context from GLFW or SDL.
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

// Makes a context on that CUDA device current, and says whether there is one.
inline bool open_headless_context(int cuda_device) {
  const auto list =
      reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
  const auto ask = reinterpret_cast<PFNEGLQUERYDEVICEATTRIBEXTPROC>(
      eglGetProcAddress("eglQueryDeviceAttribEXT"));
  constexpr EGLint most_devices = 64;
  EGLDeviceEXT devices[most_devices];
  EGLint count = 0;
  if (!list || !ask || !list(most_devices, devices, &count))
    return false;
  for (EGLint i = 0; i < count; ++i)
    if (EGLAttrib own = -1; ask(devices[i], EGL_CUDA_DEVICE_NV, &own) && own == cuda_device) {
      EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr);
      if (!eglInitialize(display, nullptr, nullptr) || !eglBindAPI(EGL_OPENGL_API))
        return false;
      EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr);
      return context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
    }
  return false;
}
