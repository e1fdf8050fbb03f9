#include "actors/agent/cache/mirror_requests.hpp"

#include "actors/blobs/repository_path.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {

using Verdict = FileReply::Verdict;

MirrorRequests::MirrorRequests(CacheContext& context, AttemptId attempt, const SupplyFolder& folder)
    : context_(context), attempt_(attempt), folder_(folder) {
  listen();
}

void MirrorRequests::listen() {
  const auto read = life_.guard([this](const std::string& bytes) {
    for (const std::string& line : lines_.add(bytes)) {
      if (const auto request = FileRequest::parse(line)) {
        take(*request);
      }
    }
    advance();
  });
  context_.disk.run(
      [folder = folder_] {
        folder.create();
        return std::pair(open_named_pipe(folder.requests(), O_RDWR),
                         open_named_pipe(folder.replies(), O_RDWR));
      },
      life_.guard([this, read](Result<std::pair<Fd, Fd>> pipes) {
        if (!pipes) {
          report_warning("cannot serve a build's mirrors yet: {}", pipes.error().what());
          return context_.after(std::chrono::seconds(2), life_.guard([this] { listen(); }));
        }
        replies_ = std::move(pipes.value().second);
        requests_ =
            context_.watcher.watch(std::move(pipes.value().first), on_turn(context_.turn, read));
      }));
}

void MirrorRequests::take(const FileRequest& request) {
  if (request.number == 0) {
    if (const auto known = known_.find(request.path); known != known_.end()) {
      note_use(known->second);
    }
    return;
  }
  // The keeper may have given up on some, which stay open here.
  if (open_.contains(request.number) || open_.size() >= 8 * open_request_limit) {
    return;
  }
  Open& open = open_[request.number] = {request.path};
  if (!is_repository_path(request.path)) {
    open.file = {request.path};
  } else if (const auto known = known_.find(request.path); known != known_.end()) {
    open.file = known->second;
    if (open.file->size > 0 && !context_.blobs.at(open.file->digest).is_complete()) {
      context_.send(
          WantBlob{open.file->digest});  // It is on its way, but perhaps far back in line.
    }
  } else {
    ++round_trips_;
    context_.send(WantFile{attempt_, request.path});
  }
}

void MirrorRequests::receive(const std::vector<MirrorFile>& files) {
  std::vector<BlobCache::Wanted> wanted;
  for (const MirrorFile& file : files) {
    if (file.exists && file.size > 0) {
      blobs_.insert(file.digest);
      wanted.push_back({file.digest, file.size});
    }
    if (file.exists && !may_change(file.path)) {
      known_[file.path] = file;
      unpublished_.emplace(file.digest, file.path);
    }
    for (auto& [number, open] : open_) {
      if (!open.file && open.path == file.path) {
        open.file = file;
      }
    }
  }
  context_.blobs.hold(attempt_, wanted);
  advance();
}

void MirrorRequests::note(const Digest& digest) {
  if (!blobs_.contains(digest)) {
    return;
  }
  while (context_.blobs.at(digest).is_verified() && unpublished_.contains(digest)) {
    publish({.path = unpublished_.extract(digest).mapped(), .digest = digest});
  }
  advance();
}

void MirrorRequests::publish(const MirrorFile& file) {
  if (news_.empty()) {
    context_.turn(life_.guard([this] {
      context_.disk.run([list = folder_.known(), lines = std::exchange(news_, {})] {
        File(list, O_WRONLY | O_CREAT | O_APPEND).write(lines);
      });
    }));
  }
  news_ += file.path + "\t" + context_.blobs.at(file.digest).files.data().string() + "\n";
}

void MirrorRequests::note_use(const MirrorFile& file) {
  if (file.size > 0 && used_.size() < FilesUsed::limit &&
      used_.emplace(file.path, file.digest).second) {
    order_of_use_.push_back(file.path);
  }
}

void MirrorRequests::advance() {
  for (auto next = open_.begin(); next != open_.end();) {
    auto reply = next->second.file ? reply_for(*next->second.file) : std::nullopt;
    if (reply) {
      reply->number = next->first;
      write_line(replies_, reply->line());
    }
    next = reply ? open_.erase(next) : std::next(next);
  }
}

std::optional<FileReply> MirrorRequests::reply_for(const MirrorFile& file) {
  if (!file.exists) {
    return FileReply{0, file.failure.empty() ? Verdict::missing : Verdict::failed,
                     printable(file.failure)};
  }
  if (file.size == 0) {
    return FileReply{0, Verdict::found, "/dev/null"};
  }
  const BlobCache::Entry& blob = context_.blobs.at(file.digest);
  if (!blob.failure.empty()) {
    known_.erase(file.path);  // The next request starts afresh.
    return FileReply{0, Verdict::failed, "cannot fetch " + file.path + ": " + blob.failure};
  }
  if (!blob.is_verified()) {
    return std::nullopt;
  }
  note_use(file);
  return FileReply{0, Verdict::found, blob.files.data().string()};
}

void MirrorRequests::ask_again() {
  // What is still to come is asked for by its path, which any master understands.
  std::erase_if(known_, [&](const auto& known) {
    return known.second.size > 0 && !context_.blobs.at(known.second.digest).is_verified();
  });
  for (auto& [number, open] : open_) {
    open.file.reset();
    context_.send(WantFile{attempt_, open.path});
  }
}

void MirrorRequests::report_use() {
  if (!order_of_use_.empty()) {
    context_.send(FilesUsed{attempt_, order_of_use_});
  }
}

std::map<std::string, std::string> MirrorRequests::used_files() const {
  std::map<std::string, std::string> files;
  for (const auto& [path, digest] : used_) {
    files[path] = context_.blobs.at(digest).files.data().string();
  }
  return files;
}

}  // namespace drover
