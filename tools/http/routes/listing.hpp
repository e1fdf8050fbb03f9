// An answer that is a list of records.
#pragma once

#include <nlohmann/json.hpp>

#include "tools/http/json.hpp"
#include "tools/http/message.hpp"

namespace drover::http {

template <class Record>
Response listing(const std::vector<Record>& records) {
  Json list = Json::array();
  for (const Record& record : records) {
    list.push_back(json_of(record));
  }
  return json_response(list);
}

}  // namespace drover::http
