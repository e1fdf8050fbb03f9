// Marks the structs that may cross the network. This header needs no CAF.
#pragma once

/// Lists a struct's fields in the order in which they travel.
#define DROVER_WIRE(Type, ...)                                                        \
  static constexpr const char* wire_name = #Type;                                     \
  template <class Inspector>                                                          \
  typename Inspector::result_type inspect_fields(Inspector& inspector) {              \
    return inspector(__VA_ARGS__);                                                    \
  }                                                                                   \
  template <class Inspector>                                                          \
  friend typename Inspector::result_type inspect(Inspector& inspector, Type& value) { \
    return value.inspect_fields(inspector);                                           \
  }

namespace drover {

template <class T>
concept Wire = requires { T::wire_name; };

/// Never defined: argument-dependent lookup finds it for the types directly in this namespace.
void belongs_to_drover(const void*);

}  // namespace drover
