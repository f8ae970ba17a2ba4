#pragma once

#include "api/json/reading.h"
#include "fixrunner/v1/run.pb.h"
#include "web-gateway/run_form.h"

// What the bodies that start a run and an evaluation have in common.

namespace fixrunner::gateway {

void ReadSource(const json::Value& value, v1::Source& source);
void ReadCommands(const json::Value& value, v1::Commands& commands);

// Reads a top-level key, and files the first problem under it.
void ReadField(const nlohmann::json& body, const std::string& key, FormErrors& errors,
               const std::function<void(const json::Value&)>& read);
// All that is there of a run's keys, but its source.
void ReadRunOptions(const nlohmann::json& body, v1::RunRequest& request, FormErrors& errors);

}  // namespace fixrunner::gateway
