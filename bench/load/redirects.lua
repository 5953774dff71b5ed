-- Sends the requests of a file in turn, and counts every answer that is not a 302.
-- Its arguments are a file of heads, whether to stop at the end of that, and the tails.
local requests, sent, once, threads = {}, 0, false, {}
wrong = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  once = args[2] == "true"
  for head in io.lines(args[1]) do
    requests[#requests + 1] = head .. args[3 + #requests % (#args - 2)]
  end
end

function request()
  sent = sent % #requests + 1
  if once and sent == #requests then
    wrk.thread:stop()
  end
  return requests[sent]
end

function response(status)
  if status ~= 302 then
    wrong = wrong + 1
  end
end

function done(summary, latency)
  local e = summary.errors
  print(string.format("result %d %d %d %d %d", summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
    threads[1]:get("wrong") + e.connect + e.read + e.write + e.timeout))
end
