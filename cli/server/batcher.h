// The queue between the connections' threads and the thread that runs the model.
//
// Whatever arrives during one batch is the next, and a lone client never waits for company. A long
// job is cut into several batches, and goes to the back of the queue after each. A batch cannot be
// cut, so while one is slow, as a long generation is, a second thread answers jobs of other kinds.
#pragma once

#include <heed/models/batching.h>

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

namespace heed::server {

struct Input {
  std::string text;
  std::string pair = {};
  models::Draws draws = {};
};

struct Output {
  std::string json = {};
  std::vector<models::Caveat> caveats = {};
  // Of an embedding:
  std::vector<float> vector = {};
  Index tokens = 0;
};

using Batch = std::vector<const Input*>;

// What one request asks of the model.
struct Job {
  // Jobs of one kind share batches, so the `work` of any must do for all.
  std::string kind;
  // An output for each input. It may still be running when its job has been given up.
  std::function<std::vector<Output>(const Batch&)> work;
  std::vector<Input> inputs;
  std::string field;  // Names the inputs in a message.
};

struct BatcherOptions {
  Index batch_inputs;
  Index queued_inputs;
  Index queued_jobs;
  // Enough text for full speed, and little enough that other jobs soon get their turn.
  Index batch_bytes = 32 << 10;
  // Called when an input fails. It throws an Error if the model itself is at fault.
  std::function<void()> check_model = {};
  // How long a batch holds up jobs of other kinds.
  std::chrono::milliseconds patience{200};
};

struct BatcherCounts {
  Index waiting = 0;  // Inputs, now.
  Index answered = 0;
  Index batches = 0;
};

class Batcher {
 public:
  explicit Batcher(BatcherOptions options);
  ~Batcher();

  // Waits for the job's outputs. It throws a Refusal at once if the queue is full, and later if an
  // input fails, or if `is_wanted`, which it calls now and then, turns false.
  std::vector<Output> run(Job job, const std::function<bool()>& is_wanted);

  BatcherCounts counts() const;
  // What `check_model` last threw. Empty while the model works.
  std::string fault() const;

 private:
  struct Ticket;
  struct Item;
  struct Running {
    std::string kind;
    std::chrono::steady_clock::time_point since;
  };

  void serve();
  void overtake();
  std::vector<Item> take_batch(const std::string& kind);
  void await_returns(Index jobs, std::chrono::nanoseconds batch_time);
  void answer(std::vector<Item> items);
  bool has_model_failed();
  void end(const std::shared_ptr<Ticket>& ticket);

  const BatcherOptions options_;
  mutable std::mutex mutex_;
  std::condition_variable has_work_, has_stopped_;
  std::list<std::shared_ptr<Ticket>> queue_;
  std::optional<Running> running_;  // The batch of `serve`.
  BatcherCounts counts_;
  std::string fault_;
  Index queued_at_last_answer_ = 0;  // Jobs.
  bool is_stopping_ = false;
  std::thread server_, overtaker_;
};

}  // namespace heed::server
