// HTTP/1.1 on one connection.
#pragma once

#include "cli/server/connection.h"
#include "cli/server/service.h"

namespace heed::server {

// Answers the connection's requests in turn, until it ends.
void converse(Connection& connection, Service& service);

}  // namespace heed::server
