// A writer whose sync is an upload.
#include <doctest/doctest.h>

#include "actors/streams/writer/writer_state.hpp"

namespace drover {
namespace {

using Kind = WriteOrder::Kind;

struct Writer {
  void open(std::uint64_t stored) {
    REQUIRE(state.next_order(now).value().kind == Kind::open);
    state.order_ended(WriteReport{ByteOffset{stored}, ByteOffset{stored}}, now);
  }

  SteadyTime now = std::chrono::steady_clock::now();
  Quota windows{mebibyte};
  WriterState state{LogPolicy::batched, ByteOffset{mebibyte}, windows};
  OpenLog shipper{.first = ByteOffset{500}, .end = ByteOffset{500}, .freed = ByteOffset{500}};
};

TEST_CASE_FIXTURE(Writer, "a writer looks again for what an earlier master has stored meanwhile") {
  open(100);
  state.receive(shipper);
  CHECK(state.next_messages(now).empty());
  open(500);
  CHECK(std::get<ResumeLog>(state.next_messages(now).at(0)).offset == ByteOffset{500});
  CHECK(state.status().trouble.empty());
}

TEST_CASE_FIXTURE(Writer, "it looks only once, and then says where the log ends") {
  open(100);
  state.receive(shipper);
  open(100);
  CHECK_FALSE(state.next_order(now));
  CHECK(state.status().trouble.starts_with("the log ends after 100 bytes"));
}

}  // namespace
}  // namespace drover
