"""The Lua scripts through which the stages read and write in bulk.

Commands travel as one MessagePack array, which costs a tenth of a pipeline. The `#!lua` line
makes Redis refuse a writing script whole when it is out of memory, never midway.
"""

_CALL = """
local SLICE = 4000
local ALL_KEYS = {MSET = true, MGET = true, DEL = true, UNLINK = true}
local TWO_KEYS = {RENAME = true, RENAMENX = true, COPY = true, SMOVE = true, LMOVE = true}

-- Lua's stack holds 8,000 values, so a long variadic command goes in slices.
local function call(command)
  if #command <= SLICE then return redis.call(unpack(command)) end
  local head, joined = ALL_KEYS[command[1]] and 1 or 2, {}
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

_COPY = """
local PATIENCE = 60  -- seconds after which a silent backup counts as killed
local READERS = {string = {'MGET'}, hash = {'HGETALL'}, set = {'SMEMBERS'},
  zset = {'ZRANGE', 0, -1, 'WITHSCORES'}, list = {'LRANGE', 0, -1}}

-- A key as a record of a backup, or nothing if it is absent or is the change log.
local function copy(key)
  local kind = redis.call('TYPE', key).ok
  local reader = READERS[kind]
  if not reader then return nil end
  local values = redis.call(reader[1], key, unpack(reader, 2))
  return cmsgpack.pack({string.match(key, ':(.*)'), kind, redis.call('PTTL', key), values})
end
"""

READ = f"""#!lua flags=no-writes
{_CALL}
return {{cmsgpack.pack(call_all(ARGV[1])), KEYS[1] and redis.call('HGET', KEYS[1], 'head')}}
"""

WRITE = f"""#!lua
{_CALL}
call_all(ARGV[1])
"""

# `passed` is a set of the backup's token and of the keys that commits have queued copies of.
BACKUP = f"""#!lua flags=allow-oom
{_COPY}
local passed, queue, action, token = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
if action == 'begin' then
  if redis.call('EXISTS', passed) == 1 then return false end
  redis.call('DEL', queue)
  redis.call('SADD', passed, token)
end
if redis.call('SISMEMBER', passed, token) == 0 then return false end
if action == 'close' then return redis.call('UNLINK', passed, queue) end
redis.call('EXPIRE', passed, PATIENCE)
redis.call('EXPIRE', queue, PATIENCE)
if action == 'end' then redis.call('SADD', passed, 'ended') end

local copies = redis.call('LPOP', queue, 1000) or {{}}
for i = 3, #ARGV do
  if redis.call('SISMEMBER', passed, ARGV[i]) == 0 then copies[#copies + 1] = copy(ARGV[i]) end
  if action == 'begin' then redis.call('SADD', passed, ARGV[i]) end
end
return copies
"""

COMMIT = f"""#!lua
{_CALL}
{_COPY}
local meta, log, about, passed, queue = unpack(KEYS)
local fences, new_members, writes, record, nonce, log_bytes = unpack(ARGV, 1, 6)

writes = cmsgpack.unpack(writes)
local sets, members = unpack(cmsgpack.unpack(new_members))

-- 0. Redis takes nothing back if a command fails, so see first that each is allowed.
local allowed = {{}}
for _, command in ipairs(writes) do
  local name = command[1]
  if not allowed[name] and not redis.acl_check_cmd(unpack(command, 1, math.min(#command, 99))) then
    return name
  end
  allowed[name] = true
end

-- 1. The store is not being emptied or restored, and the writer still owns what it claimed.
if string.find(redis.call('GETRANGE', about, 0, 0), '%a') then return 'deposed' end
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

-- 3. A running backup gets each key as it was before its first change.
if redis.call('EXISTS', passed) == 1 and redis.call('SISMEMBER', passed, 'ended') == 0 then
  local function preserve(key)
    local record = redis.call('SADD', passed, key) == 1 and copy(key)
    if record then redis.call('RPUSH', queue, record) end
  end
  for _, key in ipairs(sets) do preserve(key) end
  for _, command in ipairs(writes) do
    local name = command[1]
    local last = ALL_KEYS[name] and #command or TWO_KEYS[name] and 3 or math.min(#command, 2)
    for i = 2, last, name == 'MSET' and 2 or 1 do preserve(command[i]) end
  end
  redis.call('EXPIRE', queue, PATIENCE)
end

-- 4. Its events are new. SADD is the test, so a repeat takes the earlier additions back.
for i = 1, #sets do
  if redis.call('SADD', sets[i], members[i]) == 0 then
    for added = 1, i - 1 do redis.call('SREM', sets[added], members[added]) end
    return 'conflict'
  end
end

-- 5. The writes.
if #ARGV > 6 then redis.call('HSET', meta, 'head', nonce) end
for _, command in ipairs(writes) do call(command) end

-- 6. The change record. Its id counts the bytes logged so far, which bounds the log by size.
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


def past_maxmemory(script: str) -> str:
    """The same script, which a full Redis runs too."""
    return script.replace("#!lua", "#!lua flags=allow-oom", 1)
