// How failure travels. Plain code throws; between actors and threads a failure is a value.
#pragma once

#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

namespace drover {

/// A failure in words for the user: what happened, to what, and what to do next.
class Error : public std::runtime_error {
 public:
  enum class Kind { invalid, unauthorised, forbidden, not_found, conflict, too_large, unavailable };

  /// Which of the master's services has failed, if one has.
  enum class Source { own, database, bucket };

  Error(Kind kind, const std::string& message, Source source = Source::own)
      : std::runtime_error(message), kind_(kind), source_(source) {}
  Kind kind() const { return kind_; }
  Source source() const { return source_; }

 private:
  Kind kind_;
  Source source_;
};

/// Throws the Error for input that is wrong.
[[noreturn]] inline void refuse(const std::string& fault) {
  throw Error(Error::Kind::invalid, fault);
}

/// The value of something that yields none.
struct Done {};

template <class T>
class Result {
 public:
  Result() = default;
  Result(T value) : outcome_(std::move(value)) {}
  Result(Error error) : outcome_(std::move(error)) {}

  explicit operator bool() const { return outcome_.index() == 0; }
  const Error& error() const { return std::get<Error>(outcome_); }

  /// Throws the error, if that is what this holds.
  T& value() {
    if (!*this) {
      throw Error(error());
    }
    return std::get<T>(outcome_);
  }
  const T& value() const { return const_cast<Result&>(*this).value(); }

 private:
  std::variant<T, Error> outcome_;
};

/// What `Work` returns, with Done for void.
template <class Work, class... Arguments>
using ValueOf = std::conditional_t<std::is_void_v<std::invoke_result_t<Work&, Arguments...>>, Done,
                                   std::invoke_result_t<Work&, Arguments...>>;

/// Turns what `work` throws into a value. Any exception but Error counts as `unavailable`.
template <class Work>
Result<ValueOf<Work>> result_of(Work&& work) {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Work&>>) {
      work();
      return Done{};
    } else {
      return work();
    }
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {
    return Error(Error::Kind::unavailable, error.what());
  }
}

}  // namespace drover
