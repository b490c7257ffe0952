-- For wrk: posts each file named in the arguments to both webhooks, in turn.
local requests = {}
local sent = 0

function init(arguments)
  for _, file in ipairs(arguments) do
    local body = assert(io.open(file)):read("*a")
    for _, path in ipairs({"/mutate", "/validate"}) do
      table.insert(requests, wrk.format("POST", path, {["Content-Type"] = "application/json"}, body))
    end
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
