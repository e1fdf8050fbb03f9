// What other processes say: agents, keepers, git, ssh, buckets and Maven repositories.
#include "actors/agent/supply_folder.hpp"
#include "actors/blobs/blob_pack.hpp"
#include "actors/blobs/repository_path.hpp"
#include "actors/master/mirrors/mirror_index.hpp"
#include "actors/master/spawn/ssh_client.hpp"
#include "actors/master/storage/stream_objects.hpp"
#include "actors/master/triggers/git.hpp"
#include "actors/node/tls/greeting.hpp"
#include "actors/node/transport/gate.hpp"
#include "actors/platform/hash.hpp"
#include "actors/prefetch/maven/metadata.hpp"
#include "config/wording.hpp"
#include "tests/fuzz/target.hpp"

namespace drover::fuzz {
namespace {

using namespace std::string_literals;

std::string node_id(char process, char hash) {
  return "kindkind\0\0\0"s + process + std::string(node_hash_size, hash);
}

std::string frame(FrameHeader::Operation operation, const std::string& payload) {
  std::string header(FrameHeader::size, '\0');
  header[0] = static_cast<char>(operation);
  header[7] = static_cast<char>(payload.size());
  header[8] = 0x10;  // It wants no answer.
  header[23] = header[31] = 1;
  return header + payload;
}

/// The input is an agent's frames after its handshake.
void feed_gate(std::string_view input) {
  static const Gate::TypeNames types{"Hello"};
  Digest key;
  key.bytes.fill('a');
  Gate gate(node_id(1, 'm'), key, types);
  gate.allow(1);
  gate.admits({FrameHeader::Operation::client_handshake}, node_id(2, 'a'));
  while (input.size() >= FrameHeader::size) {
    const auto header = FrameHeader::parse(input.substr(0, FrameHeader::size));
    const std::string_view payload = input.substr(FrameHeader::size, header.payload_size);
    if (gate.admits(header, payload) &&
        header.operation == FrameHeader::Operation::direct_message) {
      require(header.receiver == 1, "an agent reaches only the actors that are open to it");
    }
    input.remove_prefix(FrameHeader::size + payload.size());
  }
}

void feed_lines(std::string_view input) {
  const std::string text(input);
  for (const std::string& line : LineCutter().add(input)) {
    FileRequest::parse(line);
    FileReply::parse(line);
  }
  for (const auto& [ref, commit] : Listing::parse(input).heads) {
    require(wording::is_printable(ref), "a ref's name can be shown");
  }
  tunnel_port_in(text);
  unknown_key_in(text);
  require(!explain_ssh_failure(text).empty(), "a failure is explained");
  epoch_in(text);
  attempt_in(text);
  if_accepted([&] { check_greeting(text + "\n"); });
}

/// The input is one mirror's file, a cut, and another's.
void feed_mirror(std::string_view input) {
  const auto [first, second] = halves(input);
  merge_metadata({first, second});
  require(!is_repository_path(first) || is_plain_path(first), "a path stays in its repository");
  may_change(first);
  const std::set present{Digest{}};
  MirrorIndex index = MirrorIndex::parse(first, present);
  require(MirrorIndex::parse(index.rewritten(), present).files() == index.files(),
          "a journal reads back as it was");
}

void feed_pack(std::string_view input) {
  static BlobStore store(scratch() / "blobs");
  const auto [first, second] = halves(input);
  PackDraft draft(store);
  draft.append(first);
  draft.append(second);
  draft.keep_durably();
}

}  // namespace

std::vector<Target> peer_targets() {
  using enum FrameHeader::Operation;
  const std::string commit(40, 'a');
  return {
      {"gate",
       feed_gate,
       {frame(direct_message, "\0\0\0\x09@<>+Hello"s),
        frame(down_message, node_id(2, 'a') + node_id(1, 'm') + "\1category\0\0\3@<>"s)}},
      {"lines",
       feed_lines,
       {FileRequest{1, "a/b.jar"}.line() + FileReply{1, FileReply::Verdict::found, "/a"}.line(),
        "ref: refs/heads/main\tHEAD\n" + commit + "\trefs/tags/v1\n" + commit +
            "\trefs/tags/v1^{}\n",
        "Allocated port 4000 for remote forward\nPermission denied (publickey).\n",
        with_epoch(start_of_keys({}) + "log/0-9", Epoch{2}), "drover 4 ok 1.0 7"}},
      {"mirror",
       feed_mirror,
       {"<versions><version>1</version></versions><lastUpdated>2</lastUpdated><cut><plugins/>",
        "drover mirror 1\n" + Digest{}.hex() + " 5 a/1-SNAPSHOT/b.jar\n"}},
      {"pack", feed_pack, {pack_heading(Digest{sha256("one")}, 3) + "o<cut>ne"}},
  };
}

}  // namespace drover::fuzz
