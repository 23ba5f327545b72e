-- For wrk: posts each line of the file after "--" in turn, and ends with one line of JSON.
local requests, sent = {}, 0

function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end

function request()
  sent = sent + 1
  return requests[(sent - 1) % #requests + 1]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"rate": %f, "median_ms": %f, "p99_ms": %f, "errors": %d}',
                      summary.requests / summary.duration * 1e6,
                      latency:percentile(50) / 1000, latency:percentile(99) / 1000,
                      errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
