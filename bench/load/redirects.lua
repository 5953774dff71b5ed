-- Sends the requests of a file in turn, and counts every answer that is not a 302.
local requests, sent, threads = {}, 0, {}
wrong = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  for text in io.open(args[1]):read("*a"):gmatch(".-\r\n\r\n") do
    requests[#requests + 1] = text
  end
end

function request()
  sent = sent % #requests + 1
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
