// `heed serve`: who may ask, its limits, and clients that misbehave.
#include "tests/cli/client.h"

#ifdef HEED_HAS_SERVER

#include "cli/server/access.h"

namespace {

const std::string served_cnn = sample_model("model-v1/cnn");
const std::string one_text = R"({"texts": ["a great film"]})";

std::string predict_request(const std::string& body = one_text, const std::string& headers = {}) {
  return http_request("POST /predict", body, headers);
}

std::string chunked_request(const std::string& chunks) {
  return predict_request("", "Transfer-Encoding: chunked\r\n") + chunks;
}

// A client whose request has been taken up, and whose body is still awaited.
HttpClient halfway_client(const RunningServer& server) {
  HttpClient client(server.port);
  client.send(predict_request(
      "", fmt::format("Expect: 100-continue\r\nContent-Length: {}\r\n", one_text.size())));
  REQUIRE(client.reply().status == 100);
  return client;
}

}  // namespace

TEST_CASE("The server refuses bad requests with a JSON message, and goes on", "[server][threads]") {
  RunningServer server(served_cnn + " --max-body-bytes 1000 --max-texts 3 --max-text-bytes 20");
  const std::string right = server.ask(predict_request()).body;
  const auto refuses = [&](const std::string& body, int status, const std::string& cause) {
    server.check_refusal(predict_request(body), status, cause);
  };
  for (const std::string& body :
       models::Lines{"", "{", one_text + "x", one_text + '\0', "{\"texts\": [\"\xff\"]}",
                     R"({"texts": ["\ud800"]})"})
    refuses(body, 400, "not valid JSON");
  refuses(R"({"texts": ["a \ud83d"]})", 400, "cut inside an emoji");
  refuses(std::string(900, '['), 400, "must be a JSON object");
  refuses(R"({"texts": )" + std::string(900, '['), 400, "nested too deeply");
  refuses(R"({"top": {"texts": 1}})", 400, "`top` is nested too deeply");
  refuses("{}", 400, "lacks `texts`");
  refuses(R"({"text": "a"})", 400, "no field `text`");
  refuses(R"({"texts": [], "texts": []})", 400, "twice");
  refuses(R"({"texts": ["a", null]})", 400, "`texts`[1] must be a string");
  refuses(R"({"texts": 1})", 400, "array of strings");
  refuses(R"({"texts": [], "top": 1.5})", 400, "`top` must be a whole number");
  refuses(R"({"texts": [], "seed": 18446744073709551615})", 400, "`seed` must be a whole number");
  refuses(R"({"texts": [], "min_probability": 1e999})", 400, "too large");
  refuses(R"({"texts": [], "beam": 2})", 400, "`beam` does not apply to cnn");
  refuses(R"({"texts": "a", "pairs": "b"})", 400, "takes single texts");
  refuses(R"({"audio": "AAAA"})", 400, "no `audio`");
  refuses(R"({"texts": ["a", "b", "c", "d"]})", 413, "over 3 items");
  refuses(R"({"texts": ["a", "123456789012345678901"]})", 413, "`texts`[1] has over 20 bytes");
  // A client may send all of it before it reads, or none.
  refuses(std::string(3 << 20, ' '), 413, "over 1000 bytes");
  for (const char* length : {"1001", "99999999999999999999999"}) {
    server.check_refusal(
        predict_request("", fmt::format("Expect: 100-continue\r\nContent-Length: {}\r\n", length)),
        413, "over 1000 bytes");
  }
  server.check_refusal(chunked_request("7d0\r\n" + std::string(2000, ' ') + "\r\n"), 413,
                       "over 1000 bytes");
  server.check_refusal(chunked_request(std::string(30'000, '0')), 413, "over 1000 bytes");
  server.check_refusal(chunked_request("zz\r\n"), 400, "malformed");
  for (const char* header : {"Content-Length: 5\r\n", "Transfer-Encoding: chunked\r\n",
                             "Content-Length : 5\r\n", "A: b\n"})
    server.check_refusal(predict_request(one_text, header), 400, "");
  server.check_refusal(predict_request(one_text, "Content-Encoding: gzip\r\n"), 415, "compressed");
  server.check_refusal("GET /" + std::string(20'000, 'a'), 431, "over 16384 bytes");
  server.check_refusal("hello\r\n\r\n", 400, "not valid HTTP");
  server.check_refusal("GET / HTTP/1.1\r\n\r\n", 400, "Host");
  server.check_refusal(http_request("GET /../../etc/passwd"), 404, "POST /predict");
  server.check_refusal(http_request("GET /predict"), 405, "takes POST");
  server.check_refusal(http_request("POST /v1/embeddings", "{}"), 400, "gives no embeddings");

  // The body of a refused request is never taken for the next request.
  HttpClient smuggler(server.port);
  CHECK(smuggler.send(http_request("POST /absent", predict_request())).reply().status == 404);
  CHECK(smuggler.is_closed());

  // All on one connection, and sent before any reply is read.
  HttpClient client(server.port);
  client.send(
      predict_request("{") + predict_request("") + http_request("HEAD /health") +
      chunked_request(fmt::format("1\r\n{{\r\n{:x}\r\n{}\r\n0\r\n\r\n", one_text.size() - 1,
                                  one_text.substr(1))) +
      predict_request(one_text + std::string(1000 - one_text.size(), ' ')) + "\r\n" +
      predict_request(one_text, "Range: bytes=0-1,3-4\r\nAccept-Encoding: br, gzip\r\n") +
      predict_request(one_text, "Accept: json,\r\nCookie: " + std::string(12'000, 'a') + "\r\n") +
      predict_request(one_text, "Content-Type: multipart/form-data\r\nConnection: close\r\n"));
  for (int i = 0; i < 2; ++i) CHECK(client.reply().status == 400);
  CHECK(client.reply(false).status == 200);
  for (int i = 0; i < 5; ++i) CHECK(client.reply().body == right);
  CHECK(client.is_closed());
  CHECK(server.ask("GET /health HTTP/1.0\r\n\r\n").body == R"({"status":"ok"})");
  CHECK(server.ask(predict_request(R"({"texts": []})")).body == R"({"predictions":[]})");
  server.check_clean_exit();
}

TEST_CASE("The server asks for its token, answers no other site, and logs no text",
          "[server][threads]") {
  RunningServer server(
      served_cnn + " --log --allow-host Models.Example --allow-origin https://app.example/",
      "HEED_TOKEN=sesame");
  const std::string token = "Authorization: Bearer sesame\r\n";
  server.check_refusal(predict_request(), 401, "needs a token");
  for (const char* route : {"GET /info", "GET /v1/models", "POST /explain", "POST /v1/embeddings"})
    server.check_refusal(http_request(route), 401, "needs a token");
  for (const char* wrong : {"sesam", "sesamE", "sesamesesame"})
    server.check_refusal(
        predict_request(one_text, fmt::format("Authorization: Bearer {}\r\n", wrong)), 401,
        "wrong");
  CHECK(server.ask(http_request("GET /health")).status == 200);
  const HttpReply page = server.ask(http_request("GET /"));
  const std::string nonce = page.body.substr(page.body.find("<script nonce=\"") + 15, 32);
  CHECK_THAT(page.head, mentions("text/html") &&
                            mentions("default-src 'none'; script-src 'nonce-" + nonce + "';"));
  CHECK_THAT(page.body, !mentions("cnn") && !mentions("innerHTML") && !mentions("://"));

  for (const char* own : {"Host: 127.0.0.1:1\r\n", "Host: [::1]\r\n", "Host: models.example\r\n",
                          "Host: LocalHost:80\r\nOrigin: http://localhost:80\r\n"})
    CHECK(server.ask(predict_request(one_text, own + token)).status == 200);
  for (const char* host : {"other.example", "localhost.other.example", "127.0.0.1.other.example",
                           "localhost:80@other.example", "localhost\r\nHost: other.example"})
    server.check_refusal(predict_request(one_text, fmt::format("Host: {}\r\n{}", host, token)), 403,
                         "--allow-host");
  for (const char* origin :
       {"null", "http://other.example", "http://localhost:3000", "http://app.example"}) {
    for (const char* route : {"POST /predict", "OPTIONS /predict", "GET /health"}) {
      server.check_refusal(http_request(route, "", fmt::format("Origin: {}\r\n{}", origin, token)),
                           403, "--allow-origin");
    }
  }
  const std::string allowed = "Origin: https://app.example\r\n";
  for (const std::string& request : {http_request("OPTIONS /predict", "", allowed),
                                     predict_request(one_text, allowed + token)}) {
    CHECK_THAT(
        server.ask(request).head,
        mentions("200 OK") && mentions("Access-Control-Allow-Origin: https://app.example\r\n"));
  }

  server.ask(http_request("GET /great?film"));
  server.ask(predict_request(R"({"great film": 1})", token));
  server.check_clean_exit();
  CHECK_THAT(server.log(), mentions("\n200 /predict ") && mentions("\n404 - ") &&
                               !mentions("great") && !mentions("sesame"));
}

TEST_CASE("A server for other machines knows its own names", "[server][threads]") {
  const auto takes = [](const server::ServerOptions& options, bool is_local, const char* host) {
    const server::Access access(options, is_local);
    return error_of([&] {
             access.check_site({"GET", "/", {{"host", host}}});
           }) == "(no heed::Error)";
  };
  CHECK(takes({}, false, "192.0.2.1:8000"));
  CHECK_FALSE(takes({}, true, "192.0.2.1:8000"));
  CHECK_FALSE(takes({}, false, "models"));
  CHECK(takes({.token = "t"}, false, "models"));
  CHECK_FALSE(takes({.token = "t", .allowed_hosts = {"other"}}, false, "models"));
  for (const char* address : {"0.0.0.0", "::", "128.0.0.1", "127.example"})
    CHECK_FALSE(server::is_loopback_address(address));
}

TEST_CASE("serve refuses to start unsafely, or on a port in use", "[server][threads]") {
  const Workplace place;
  const ScopedEnvironment no_token("HEED_TOKEN", std::nullopt);
  // None of these takes a port.
  place.check_refusal("serve ./absent --port 0 --host 0.0.0.0", 2, "HEED_TOKEN");
  place.check_refusal(
      "serve ./absent --port 0 --host 0.0.0.0 --allow-no-token --allow-origin app.example", 2,
      "https://");
  for (const char* token : {"", "a b"}) {
    const ScopedEnvironment bad_token("HEED_TOKEN", token);
    place.check_refusal("serve ./absent --port 0", 2, "token");
  }
  const RunningServer first(served_cnn);
  CHECK_THAT(first.log(), mentions("Serving cnn at http://127.0.0.1:"));
  place.check_refusal(fmt::format("serve ./absent --port {}", first.port), 1, "in use");
}

TEST_CASE("Slow and idle clients hold up no other", "[server][threads]") {
  RunningServer server(served_cnn + " --max-connections 20 --timeout 3600");
  std::vector<HttpClient> slow;
  slow.reserve(60);
  for (int i = 0; i < 20; ++i) {
    slow.emplace_back(server.port);
    slow.emplace_back(server.port).send("POST /pre");
    slow.push_back(halfway_client(server));
  }
  CHECK(server.ask(predict_request()).status == 200);
  CHECK(slow.front().is_closed());
  CHECK(slow.back().send(one_text).reply().status == 200);
  slow.clear();
  server.check_clean_exit();

  const RunningServer impatient(served_cnn + " --timeout 1");
  HttpClient in_head(impatient.port), in_body = halfway_client(impatient);
  in_head.send("POST /pre");
  for (HttpClient* client : {&in_head, &in_body}) {
    CHECK(client->reply().status == 408);
    CHECK(client->is_closed());
  }
}

TEST_CASE("A full queue gives 503, and a client that leaves takes its work with it",
          "[server][threads]") {
  RunningServer server(sample_model("model-v2/gpt") + " --max-queue 10 --max-texts 200000");
  const auto await_queue = [&](bool is_empty) {
    while ((server.info()["waiting"] == 0) != is_empty) usleep(2000);
  };
  constexpr int count = 200'000;
  {
    HttpClient greedy(server.port);
    greedy.send(predict_request(nlohmann::json{
        {"texts", models::Lines(count, "a")},
        {"max_tokens", 1024},
        {"temperature", 100}}.dump()));
    await_queue(false);
    server.check_refusal(predict_request(), 503, "queue is full");
    CHECK_THAT(server.ask(predict_request()).head, mentions("Retry-After: 1"));
  }
  await_queue(true);
  CHECK(server.info()["answered"] < count / 2);
  CHECK(server.post("/predict", {{"texts", "a"}, {"max_tokens", 1}}).status == 200);
  server.check_clean_exit();
}

TEST_CASE("SIGTERM finishes the requests in flight", "[server][threads]") {
  RunningServer server(served_cnn + " --timeout 3600");
  {
    HttpClient idle(server.port), busy = halfway_client(server);
    const std::string right = idle.send(predict_request()).reply().body;
    server.terminate();
    CHECK(idle.is_closed());
    const HttpReply last = busy.send(one_text).reply();
    CHECK(last.body == right);
    CHECK_THAT(last.head, mentions("Connection: close"));
  }
  CHECK(server.wait() == 0);
}

#else

TEST_CASE("A heed without its server names the package") {
  Workplace().check_refusal("serve run", 1, "libcpp-httplib-dev");
}

#endif
