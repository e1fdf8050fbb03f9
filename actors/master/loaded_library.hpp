// A shared library that is loaded when it is first needed, and not linked. Such a one brings dozens
// of others, which every command would have to load and every spawned agent to be sent.
#pragma once

#include <dlfcn.h>

#include <string>

#include "messages/result.hpp"

namespace drover {

class LoadedLibrary {
 protected:
  /// `package` is Debian's name for it.
  LoadedLibrary(const char* file, const char* package)
      : file_(file), package_(package), library_(::dlopen(file, RTLD_NOW)) {}

  template <class Function>
  Function* load(const char* name) const {
    void* found = library_ == nullptr ? nullptr : ::dlsym(library_, name);
    if (found == nullptr) {
      throw Error(Error::Kind::unavailable,
                  "the master lacks " + file_ + "; install " + package_ + " there");
    }
    return reinterpret_cast<Function*>(found);
  }

 private:
  std::string file_;
  std::string package_;
  void* library_;
};

}  // namespace drover

/// In a LoadedLibrary: declares the member `name`, for the library's function `prefix` + `name`.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name.
#define DROVER_LOAD(prefix, name) \
  decltype(prefix##name)* name = load<decltype(prefix##name)>(#prefix #name)
// NOLINTEND(bugprone-macro-parentheses)
