// The store as a journal for logs. On a slow disk, a log that has little left to sync hands that
// tail to the store, where it joins the commit of the attempt's result. So an end waits for one
// sync and not for two in a row. The janitor syncs the files later, and then the tails go.
//
// All of these block.
#pragma once

#include "actors/master/store/database.hpp"
#include "actors/streams/writer/log_store.hpp"

namespace drover {

/// It is durable with the next commit. False if the store holds too many already.
bool keep_tail(Database& database, const LogTail& tail);

/// Writes again what a power cut may have taken from the logs of finished attempts.
void replay_tails(Database& database, LogStore& logs);

/// That, and it syncs them and lets their tails go. Retention must not run meanwhile.
void settle_tails(Database& database, LogStore& logs);

}  // namespace drover
