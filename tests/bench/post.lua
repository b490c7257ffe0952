-- For wrk: posts the file named by the first argument, and prints the figures as one JSON line.
function init(arguments)
  wrk.method = "POST"
  wrk.headers["Content-Type"] = "application/json"
  wrk.body = assert(io.open(arguments[1])):read("*a")
end

function done(summary)
  local errors = summary.errors
  print(string.format('{"requests": %d, "rate": %f, "errors": %d}',
    summary.requests, summary.requests / summary.duration * 1e6,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
