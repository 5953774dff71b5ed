-- Sends the paths of a file in turn, as browsers would, and counts every answer that is not a 302.
local agents = {
  "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1",
  "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36",
  "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36",
}
local requests, sent, threads = {}, 0, {}
wrong = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  for path in io.lines(args[1]) do
    requests[#requests + 1] = "GET " .. path .. " HTTP/1.1\r\nHost: localhost\r\nUser-Agent: " .. agents[#requests % #agents + 1] ..
      "\r\nAccept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\nAccept-Language: en-GB,en;q=0.9" ..
      "\r\nAccept-Encoding: gzip, deflate, br\r\nReferer: https://mail.example/inbox\r\nUpgrade-Insecure-Requests: 1\r\n\r\n"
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
