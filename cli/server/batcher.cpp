#include "cli/server/batcher.h"

#include <atomic>

#include <algorithm>
#include "cli/server/messages.h"

namespace heed::server {

// A job on its way. But for `job`, which never changes, the mutex guards it.
struct Batcher::Ticket {
  explicit Ticket(Job its_job) : job(std::move(its_job)), outputs(job.inputs.size()) {}

  Index untaken() const { return std::ssize(job.inputs) - taken; }

  const Job job;
  std::vector<Output> outputs;
  Index taken = 0, answered = 0;
  std::optional<Refusal> failure;
  std::atomic<bool> has_ended = false;
  std::condition_variable ended;
};

struct Batcher::Item {
  std::shared_ptr<Ticket> ticket;
  Index index;
};

Batcher::Batcher(BatcherOptions options)
    : options_(std::move(options)),
      server_([this] { serve(); }),
      overtaker_([this] { overtake(); }) {}

Batcher::~Batcher() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  has_work_.notify_one();
  has_stopped_.notify_one();
  server_.join();
  overtaker_.join();
}

std::vector<Output> Batcher::run(Job job, const std::function<bool()>& is_wanted) {
  constexpr std::chrono::milliseconds between_checks{100};
  if (job.inputs.empty()) return {};
  const auto ticket = std::make_shared<Ticket>(std::move(job));
  std::unique_lock lock(mutex_);
  // An empty queue takes any job, so that a 503 is always worth another try.
  if (!queue_.empty() && (counts_.waiting + ticket->untaken() > options_.queued_inputs ||
                          std::ssize(queue_) >= options_.queued_jobs)) {
    throw Refusal(503, "the queue is full, with {} texts of {} requests; try again shortly",
                  counts_.waiting, queue_.size());
  }
  counts_.waiting += ticket->untaken();
  queue_.push_back(ticket);
  has_work_.notify_one();
  while (!ticket->ended.wait_for(lock, between_checks, [&] { return ticket->has_ended.load(); })) {
    if (is_wanted()) continue;
    end(ticket);
    throw Refusal(400, "the client closed its side of the connection before the answer");
  }
  // Not a copy, which would share its message with the other thread.
  if (ticket->failure) throw Refusal(ticket->failure->status, "{}", ticket->failure->what());
  return std::move(ticket->outputs);
}

BatcherCounts Batcher::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

std::string Batcher::fault() const {
  const std::lock_guard lock(mutex_);
  return fault_;
}

void Batcher::serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, [&] { return is_stopping_ || !queue_.empty(); });
    if (queue_.empty()) return;
    const auto start = std::chrono::steady_clock::now();
    running_ = {queue_.front()->job.kind, start};
    std::vector<Item> items = take_batch(running_->kind);
    lock.unlock();

    const Index last_inputs = std::ranges::count_if(items, [](const Item& item) {
      return item.index + 1 == std::ssize(item.ticket->job.inputs);
    });
    answer(std::move(items));
    await_returns(last_inputs, std::chrono::steady_clock::now() - start);
  }
}

// Jobs of the slow batch's own kind wait, since they are faster together in the next one.
void Batcher::overtake() {
  constexpr std::chrono::milliseconds between_checks{50};
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    const bool is_slow =
        running_ && std::chrono::steady_clock::now() - running_->since > options_.patience;
    const auto other = std::ranges::find_if(
        queue_, [&](const auto& ticket) { return is_slow && ticket->job.kind != running_->kind; });
    if (other == queue_.end()) {
      has_stopped_.wait_for(lock, between_checks);
      continue;
    }
    std::vector<Item> items = take_batch((*other)->job.kind);
    lock.unlock();
    answer(std::move(items));
    lock.lock();
  }
}

// A client that has its answer often asks again at once. Without a short wait for those `jobs`,
// busy clients would split into two groups that take turns, with batches of half the size.
void Batcher::await_returns(Index jobs, std::chrono::nanoseconds batch_time) {
  constexpr std::chrono::nanoseconds longest_wait = std::chrono::milliseconds(5);
  std::unique_lock lock(mutex_);
  running_.reset();
  const Index expected = queued_at_last_answer_ + jobs;
  has_work_.wait_for(lock, std::min(batch_time / 10, longest_wait), [&] {
    return std::ssize(queue_) >= expected || counts_.waiting >= options_.batch_inputs;
  });
}

// The inputs of the oldest jobs of that kind. The caller holds the mutex.
std::vector<Batcher::Item> Batcher::take_batch(const std::string& kind) {
  std::vector<Item> items;
  Index bytes = 0;
  const auto has_room = [&] {
    return std::ssize(items) < options_.batch_inputs && bytes < options_.batch_bytes;
  };
  for (auto at = queue_.begin(); at != queue_.end() && has_room();) {
    Ticket& ticket = **at;
    const auto place = at++;
    if (ticket.job.kind != kind) continue;
    for (; ticket.untaken() > 0 && has_room(); ++ticket.taken) {
      items.push_back({*place, ticket.taken});
      const Input& input = ticket.job.inputs[ticket.taken];
      bytes += std::ssize(input.text) + std::ssize(input.pair);
    }
    if (ticket.untaken() == 0) {
      queue_.erase(place);
    } else {
      queue_.splice(queue_.end(), queue_, place);
    }
  }
  counts_.waiting -= std::ssize(items);
  return items;
}

// A batch that fails is halved until the input at fault is alone, so only its own job fails.
void Batcher::answer(std::vector<Item> items) {
  std::erase_if(items, [](const Item& item) { return item.ticket->has_ended.load(); });
  if (items.empty()) return;
  const Job& job = items[0].ticket->job;
  std::vector<Output> outputs;
  std::optional<Refusal> failure;
  try {
    Batch batch;
    for (const Item& item : items) batch.push_back(&item.ticket->job.inputs[item.index]);
    outputs = job.work(batch);
  } catch (const Error& error) {
    failure = Refusal(400, "`{}`[{}]: {}", job.field, items[0].index, error.what());
  } catch (const std::bad_alloc&) {
    failure = Refusal(503, "the server is out of memory");
  } catch (const std::exception& error) {
    failure = Refusal(500, "the model failed: {}", error.what());
  }
  if (failure && items.size() > 1) {
    const auto middle = items.begin() + std::ssize(items) / 2;
    answer({items.begin(), middle});
    return answer({middle, items.end()});
  }
  // The cause may name a path, so clients are not told it.
  if (failure && has_model_failed())
    failure = Refusal(503, "the model no longer works, so the server is stopping");

  const std::lock_guard lock(mutex_);
  queued_at_last_answer_ = std::ssize(queue_);
  if (failure) {
    items[0].ticket->failure = failure;
    return end(items[0].ticket);
  }
  ++counts_.batches;
  counts_.answered += std::ssize(items);
  for (std::size_t i = 0; i < items.size(); ++i) {
    Ticket& ticket = *items[i].ticket;
    ticket.outputs[items[i].index] = std::move(outputs[i]);
    if (++ticket.answered == std::ssize(ticket.outputs)) end(items[i].ticket);
  }
}

bool Batcher::has_model_failed() {
  try {
    if (options_.check_model) options_.check_model();
    return false;
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    fault_ = error.what();
    return true;
  } catch (const std::exception&) {
    return false;  // Such as for want of memory, which may pass.
  }
}

// The caller holds the mutex.
void Batcher::end(const std::shared_ptr<Ticket>& ticket) {
  if (ticket->untaken() > 0 && queue_.remove(ticket) > 0) counts_.waiting -= ticket->untaken();
  ticket->has_ended = true;
  ticket->ended.notify_one();
}

}  // namespace heed::server
