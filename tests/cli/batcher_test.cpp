// The server's queue, with work that waits until the test lets it go.
#ifdef HEED_HAS_SERVER

#include "cli/server/batcher.h"

#include <fmt/ranges.h>

#include <future>

#include "cli/server/messages.h"
#include "tests/support/catch.h"

namespace {

namespace serving = heed::server;

// Its first batch holds up the others until `finish`.
class HeldQueue {
 public:
  explicit HeldQueue(const serving::BatcherOptions& options,
                     std::chrono::milliseconds patience = std::chrono::hours(1))
      : batcher_({options.batch_inputs,
                  options.queued_inputs,
                  options.queued_jobs,
                  options.batch_bytes,
                  {},
                  patience}) {
    start("first", "-");
    is_held_.get_future().wait();
  }

  // A job with an input for each letter, of which '!' fails. Its outputs, or its refusal.
  std::string run(const std::string& kind, const std::string& letters, bool is_wanted = true) {
    serving::Job job{
        kind, [this](const serving::Batch& batch) { return work(batch); }, {}, "texts"};
    for (const char letter : letters) job.inputs.push_back({std::string(1, letter)});
    try {
      std::string all;
      for (const serving::Output& output : batcher_.run(job, [=] { return is_wanted; }))
        all += output.json;
      return all;
    } catch (const serving::Refusal& refusal) {
      return fmt::format("{} {}", refusal.status, refusal.what());
    }
  }

  // Returns once the job is in the queue.
  void start(const std::string& kind, const std::string& letters) {
    const heed::Index before = batcher_.counts().waiting;
    jobs_.push_back(std::async(std::launch::async, [=, this] { return run(kind, letters); }));
    while (jobs_.size() > 1 && batcher_.counts().waiting == before) std::this_thread::yield();
  }

  // What each started job got, and then the batches that were tried.
  std::string finish() {
    gate_.set_value();
    std::string all;
    for (auto& job : jobs_) all += job.get() + ",";
    return fmt::format("{} from {}", all, fmt::join(batches_, ","));
  }

 private:
  std::vector<serving::Output> work(const serving::Batch& batch) {
    if (batch[0]->text == "-") {
      is_held_.set_value();
      gate_.get_future().wait();
    }
    std::string& letters = batches_.emplace_back();
    std::vector<serving::Output> outputs;
    for (const serving::Input* input : batch) {
      letters += input->text;
      outputs.push_back({input->text});
    }
    if (letters.find('!') != letters.npos) throw heed::Error("it is bad");
    return outputs;
  }

  std::promise<void> is_held_, gate_;
  std::vector<std::string> batches_;
  serving::Batcher batcher_;
  std::vector<std::future<std::string>> jobs_;
};

}  // namespace

TEST_CASE("Waiting jobs of a kind share a batch, and long ones take turns", "[server][threads]") {
  for (const serving::BatcherOptions& options :
       {serving::BatcherOptions{4, 100, 100}, {100, 100, 100, 4}}) {
    HeldQueue queue(options);
    queue.start("one", "abcdefghij");
    queue.start("other", "X");
    queue.start("one", "k");
    queue.start("other", "YZ");
    CHECK(queue.finish() == "-,abcdefghij,X,k,YZ, from -,abcd,XYZ,kefg,hij");
  }
}

TEST_CASE("Jobs of other kinds overtake a slow batch", "[server][threads]") {
  HeldQueue queue({2, 100, 100}, std::chrono::milliseconds(1));
  queue.start("first", "a");
  CHECK(queue.run("other", "XYZ") == "XYZ");
  queue.start("first", "b");
  CHECK(queue.finish() == "-,a,b, from XY,Z,-,ab");
}

TEST_CASE("A bad input fails only its own job", "[server][threads]") {
  HeldQueue queue({6, 100, 100});
  queue.start("one", "ab");
  queue.start("one", "c!!");
  queue.start("one", "de");
  CHECK_THAT(queue.finish(), mentions("-,ab,400 `texts`[1]: it is bad,de, from -,abc!!d,"));
}

TEST_CASE("The queue refuses what does not fit, and drops what is not wanted",
          "[server][threads]") {
  HeldQueue queue({8, 3, 2});
  CHECK_THAT(queue.run("one", "larger than the queue", false), mentions("400 the client closed"));
  queue.start("one", "a");
  CHECK_THAT(queue.run("one", "xyz"), mentions("503 the queue is full"));
  queue.start("one", "b");
  CHECK_THAT(queue.run("one", "x"), mentions("503 the queue is full"));
  CHECK(queue.finish() == "-,a,b, from -,ab");
}

#endif
