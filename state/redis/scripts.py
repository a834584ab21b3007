"""The two Lua scripts through which the stages read and write in bulk.

Commands travel as one MessagePack array, which costs a tenth of a pipeline. The `#!lua` line
makes Redis refuse a writing script whole when it is out of memory, never midway.
"""

_CALL = """
local SLICE = 4000
local KEYLESS = {MSET = true, MGET = true, DEL = true, UNLINK = true}

-- Lua's stack holds 8,000 values, so a long variadic command goes in slices.
local function call(command)
  if #command <= SLICE then return redis.call(unpack(command)) end
  local head, joined = KEYLESS[command[1]] and 1 or 2, {}
  for first = head + 1, #command, SLICE do
    local last, reply = math.min(first + SLICE - 1, #command)
    if head == 1 then reply = redis.call(command[1], unpack(command, first, last))
    else reply = redis.call(command[1], command[2], unpack(command, first, last)) end
    if type(reply) == 'table' then
      for _, value in ipairs(reply) do joined[#joined + 1] = value end
    end
  end
  return joined
end

local function call_all(packed)
  local commands = cmsgpack.unpack(packed)
  for i = 1, #commands do commands[i] = call(commands[i]) end
  return commands
end
"""

READ = f"""#!lua flags=no-writes
{_CALL}
return {{cmsgpack.pack(call_all(ARGV[1])), KEYS[1] and redis.call('HGET', KEYS[1], 'head')}}
"""

COMMIT = f"""#!lua
{_CALL}
local meta, log = KEYS[1], KEYS[2]
local fences, new_members, writes, record, nonce, log_bytes = unpack(ARGV, 1, 6)

-- 1. The writer still owns what it claimed.
for _, fence in ipairs(cmsgpack.unpack(fences)) do
  if redis.call('HGET', fence[1], fence[2]) ~= fence[3] then return 'deposed' end
end

-- 2. What it read still holds. `head` changes with every commit that read anything, so an
-- unchanged one saves reading again.
local head = redis.call('HGET', meta, 'head')
for i = 7, #ARGV, 3 do
  local read_at, request, digest = unpack(ARGV, i, i + 2)
  if read_at ~= head and redis.sha1hex(cmsgpack.pack(call_all(request))) ~= digest then
    return 'conflict'
  end
end

-- 3. Its events are new. SADD is the test, so a repeat takes the earlier additions back.
local sets, members = unpack(cmsgpack.unpack(new_members))
for i = 1, #sets do
  if redis.call('SADD', sets[i], members[i]) == 0 then
    for added = 1, i - 1 do redis.call('SREM', sets[added], members[added]) end
    return 'conflict'
  end
end

-- 4. The writes.
if #ARGV > 6 then redis.call('HSET', meta, 'head', nonce) end
call_all(writes)

-- 5. The change record. Its id counts the bytes logged so far, which bounds the log by size.
if record ~= '' then
  local previous = redis.call('HGET', meta, 'log')
  local logged = tonumber(string.match(previous, '%d+')) + #record
  local id = string.format('%d-%s', logged, nonce)
  local oldest = string.format('%d', math.max(0, logged - log_bytes))
  redis.call('XADD', log, 'MINID', oldest, id, 'previous', previous, 'changes', record)
  redis.call('HSET', meta, 'log', id)
end
return 'done'
"""
