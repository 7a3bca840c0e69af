-- Every operation on a job. A script runs alone, so each one happens whole or not at all.
-- ARGV, as JSON: the caller, and a list of operations, each a name and its arguments.
-- docs/scaling-out.md lists the keys.

local caller, batch = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
-- The arguments of the operation that is running, and its place in the batch.
local args, place
local LEASE_MS, BATCH = 15000, 1000
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function call(command, key, ...)
  return redis.call(command, caller.prefix .. key, ...)
end

-- Each counter is read once, and written when the batch is over.
local counters = {}

local function bump(counter, by)
  counters[counter] = (counters[counter] or tonumber(call('HGET', 'job', counter)) or 0) + (by or 1)
  return counters[counter]
end

local function digits(number)
  return string.format('%016.0f', number)
end

local function is_given(value)
  return value ~= nil and value ~= cjson.null
end

-- A queue is sorted by rank, and then by the number in front of each entry.
local function push(host, rank, member)
  call('ZADD', 'queue:' .. host, rank, member)
  bump('waiting')
  if not call('ZSCORE', 'hosts', host) then call('ZADD', 'hosts', bump('clock'), host) end
end

local function enqueue(entry)
  push(entry.host, entry.rank, digits(bump('serial')) .. entry.json)
end

local function see(key, remember)
  if not is_given(key) then return 'new' end
  local tag = call('HGET', 'seen', key[1])
  if tag then return tag == key[2] and 'same' or 'differs' end
  if remember then call('HSET', 'seen', key[1], key[2]) end
  return 'new'
end

-- The id of the referrer that an entry shares with others. Within a string, these quotes have escapes.
local function referrer_of(json)
  return json:match('"from":"(%x+)"')
end

local function offer(candidates)
  local verdicts, unstored = {}, {}
  for index, candidate in ipairs(candidates) do
    verdicts[index] = see(candidate.key, not candidate.is_parked)
    if candidate.referrer then unstored[candidate.referrer[1]] = candidate.referrer[2] end
    candidate.referrer = nil
    local id = verdicts[index] == 'new' and next(unstored) and referrer_of(candidate.entry.json)
    if id and unstored[id] then
      call('HSET', 'referrers', id, unstored[id])
      unstored[id] = nil
    end
    if verdicts[index] == 'new' and candidate.is_parked then
      local field = is_given(candidate.key) and candidate.key[1] or digits(bump('serial'))
      call('HSETNX', 'parked', field, cjson.encode(candidate))
    elseif verdicts[index] == 'new' then
      enqueue(candidate.entry)
    end
  end
  return verdicts
end

local is_alive = false

local function stay_alive()
  if not is_alive then call('ZADD', 'workers', now + LEASE_MS, caller.worker) end
  is_alive = true
end

local function free_slot(worker, slot)
  local host = call('HGET', 'slots:' .. worker, slot)
  if not host then return end
  call('HDEL', 'slots:' .. worker, slot)
  if call('HINCRBY', 'busy', host, -1) <= 0 then call('HDEL', 'busy', host) end
end

local function set_note(field, author, value)
  call('HSET', 'notes', field, cmsgpack.pack({ author, is_given(value) and '=' .. value or '' }))
  call('ZADD', 'changes', bump('clock'), field)
end

-- Any page of a worker that has died may be what killed it. That death does not count against them,
-- since most were not in their callbacks.
local function suspect(member)
  set_note('deaths:' .. cjson.decode(member:sub(17)).url, '', '0')
end

local function dismiss(worker, has_died)
  for _, packed in ipairs(call('HVALS', 'leases:' .. worker)) do
    local host, rank, member = unpack(cmsgpack.unpack(packed))
    push(host, rank, member)
    bump('active', -1)
    if has_died then suspect(member) end
  end
  call('DEL', 'leases:' .. worker)
  for _, slot in ipairs(call('HKEYS', 'slots:' .. worker)) do free_slot(worker, slot) end
  call('ZREM', 'workers', worker)
end

local function rest_host(host, milliseconds)
  local ready = tonumber(call('HGET', 'ready', host)) or 0
  if milliseconds > 0 and now + milliseconds > ready then call('HSET', 'ready', host, digits(now + milliseconds)) end
end

local function of_run(run, name)
  return string.format('run:%d:%s', run, name)
end

local function drop_run(run)
  for _, name in ipairs({ 'pages', 'carried', 'changes', 'samples' }) do call('UNLINK', of_run(run, name)) end
end

local function is_at_work(worker)
  return worker and worker ~= caller.worker and call('ZSCORE', 'workers', worker)
end

-- Each gives a list of strings, and `true` if running it twice would do harm.
local operations, leases = {}, 'leases:' .. caller.worker

function operations.open()
  local found = call('HMGET', 'job', 'format', 'spider')
  if is_given(args.spider) and not found[1] then
    call('HSET', 'job', 'format', args.format, 'spider', args.spider, 'id', caller.worker, 'run', 1, 'header', args.new)
  elseif found[1] == '1' and found[2] == args.spider then
    call('HSET', 'job', 'format', args.format, 'run', 1, 'header', args.migrated)
  end
  local header = call('HMGET', 'job', 'format', 'spider', 'id')
  return header[1] and header or {}
end

function operations.poll() return {} end

function operations.beat()
  stay_alive()
  for _, worker in ipairs(call('ZRANGEBYSCORE', 'workers', '-inf', now)) do dismiss(worker, true) end
  return {}
end

function operations.quit()
  dismiss(caller.worker)
  call('DEL', 'replies:' .. caller.worker)
  return {}
end

function operations.offer() return offer(args), true end

function operations.peek() return { see(args, false) } end

function operations.take()
  local first = call('ZPOPMIN', 'queue:' .. args.host)
  if not first[1] then return {} end
  if call('EXISTS', 'queue:' .. args.host) == 0 then call('ZREM', 'hosts', args.host) end
  local lease = digits(bump('serial'))
  call('HSET', leases, lease, cmsgpack.pack({ args.host, first[2], first[1] }))
  bump('waiting', -1)
  bump('active')
  stay_alive()
  local id = referrer_of(first[1])
  return { lease, first[1]:sub(17), id and call('HGET', 'referrers', id) or nil }, true
end

function operations.put_back()
  if call('HDEL', leases, digits(args.lease)) == 0 then return { 'lost' } end
  bump('active', -1)
  return offer(args.requests), true
end

function operations.claim()
  local lease = digits(args.lease)
  local held = call('HGET', leases, lease)
  -- Without its lease, a worker must not keep the page from the one that has it now.
  if not held then return { 'same' } end
  local verdict = see(args.key, true)
  if verdict == 'new' then
    local number = cmsgpack.unpack(held)[3]:sub(1, 16)
    call('HSET', leases, lease, cmsgpack.pack({ args.entry.host, args.entry.rank, number .. args.entry.json }))
  end
  return { verdict }, true
end

function operations.finish()
  if call('HDEL', leases, digits(args.lease)) == 0 then return { 'lost' } end
  bump('active', -1)
  local verdicts, flags = offer(args.requests), {}
  for index, item in ipairs(args.items) do
    verdicts[#verdicts + 1] = see(item.key, true)
    flags[index] = verdicts[#verdicts]:sub(1, 1)
    if verdicts[#verdicts] == 'new' then call('RPUSH', 'items', item.record) end
  end
  if args.pages ~= '' then call('RPUSH', of_run(caller.run, 'pages'), args.pages) end
  if is_given(args.tally) then call('RPUSH', 'tallies:' .. caller.worker, table.concat(flags) .. ' ' .. args.tally) end
  if is_given(args.failure) then call('RPUSH', 'failures', args.failure) else bump('done') end
  return verdicts, true
end

function operations.unpark()
  local scan = call('HSCAN', 'parked', args.cursor, 'COUNT', BATCH)
  for index = 1, #scan[2], 2 do
    local candidate = cjson.decode(scan[2][index + 1])
    if candidate.depth <= args.max_depth and call('HDEL', 'parked', scan[2][index]) == 1 then
      candidate.is_parked = false
      offer({ candidate })
    end
  end
  return { scan[1] }
end

function operations.retry()
  for _, failure in ipairs(call('LPOP', 'failures', args.count) or {}) do enqueue(cjson.decode(failure).entry) end
  return {}, true
end

function operations.read() return call('LRANGE', args.list, args.from, args.from + args.count - 1) end

function operations.append()
  for _, text in ipairs(args.texts) do call('RPUSH', args.list, text) end
  return {}, true
end

function operations.truncate()
  if args.length == 0 then call('UNLINK', args.list) else call('LTRIM', args.list, 0, args.length - 1) end
  return {}
end

function operations.sample()
  call('HSETNX', of_run(caller.run, 'samples'), args.name, args.json)
  return {}
end

function operations.samples() return call('HVALS', of_run(args.run, 'samples')) end

function operations.share()
  call('HSET', 'shares', caller.worker, args.json)
  call('DEL', 'tallies:' .. caller.worker)
  return {}
end

function operations.shares()
  local words = {}
  for _, worker in ipairs(call('HKEYS', 'shares')) do
    words[#words + 1] = call('HGET', 'shares', worker)
    words[#words + 1] = table.concat(call('LRANGE', 'tallies:' .. worker, 0, -1), '\n')
  end
  return words
end

function operations.header() return { call('HGET', 'job', 'header') } end

-- A worker that has pages beyond its share is about to save it, with the requests that they took.
function operations.turn()
  if is_at_work(call('HGET', 'job', 'turn')) then return { 'wait' } end
  for _, worker in ipairs(call('ZRANGE', 'workers', 0, -1)) do
    if worker ~= caller.worker and call('EXISTS', 'tallies:' .. worker) == 1 then return { 'wait' } end
  end
  call('HSET', 'job', 'turn', caller.worker)
  stay_alive()
  return { 'go' }
end

function operations.conclude()
  call('HSET', 'job', 'header', args.header)
  if is_given(args.replaced) then
    drop_run(args.replaced)
    call('UNLINK', 'kept_items')
  end
  return {}, true
end

-- The notes that a worker needs to write the last sound run's changes later, if any has yet to.
local function late_notes()
  local late, is_owed = {}, false
  for _, field in ipairs(call('HKEYS', 'notes')) do
    local name = args.is_baseline and 'late_' .. field or field
    local is_delivery = name:find('^late_delivery:')
    if is_delivery or name:find('^late_change_feed:') then
      local _, value = unpack(cmsgpack.unpack(call('HGET', 'notes', field)))
      if value ~= '' then late[name] = value:sub(2) end
      is_owed = is_owed or is_delivery and value == '=owed'
    end
  end
  return is_owed and late
end

-- The workers of the old run may still be writing their feeds from it.
function operations.begin()
  if bump('run', 0) ~= args.ended or bump('waiting', 0) + bump('active', 0) > 0 then return { 'wait' } end
  local workers = call('HKEYS', 'shares')
  for _, worker in ipairs(workers) do
    if is_at_work(worker) then return { 'wait' } end
  end
  for _, worker in ipairs(workers) do
    call('UNLINK', 'tallies:' .. worker)
    if worker ~= caller.worker then call('UNLINK', 'replies:' .. worker) end
  end
  if not args.is_baseline then
    drop_run(args.ended)
  elseif call('EXISTS', 'items') == 1 then
    call('RENAME', 'items', caller.prefix .. 'kept_items')
  end
  local late = late_notes()
  for _, key in ipairs({ 'seen', 'parked', 'failures', 'items', 'notes', 'changes', 'shares', 'ready', 'referrers' }) do
    call('UNLINK', key)
  end
  for field, value in pairs(late or {}) do set_note(field, '', value) end
  if not late then call('UNLINK', of_run(args.ended, 'changes')) end
  if is_given(args.past) then call('RPUSH', of_run(0, 'history'), args.past) end
  call('HSET', 'job', 'header', args.header)
  call('HDEL', 'job', 'turn')
  bump('run')
  counters.done = 0
  return { 'go' }, true
end

function operations.enter()
  local wait = (tonumber(call('HGET', 'ready', args.host)) or 0) - now
  if wait > 0 or (tonumber(call('HGET', 'busy', args.host)) or 0) >= args.concurrency then
    return { 'wait', digits(math.max(wait, 0)) }
  end
  local slot = digits(caller.sequence * BATCH + place - 1)
  call('HSET', 'slots:' .. caller.worker, slot, args.host)
  call('HINCRBY', 'busy', args.host, 1)
  rest_host(args.host, args.delay)
  stay_alive()
  return { 'go', slot }, true
end

function operations.leave()
  free_slot(caller.worker, digits(args.slot))
  rest_host(args.host, args.pause)
  return {}
end

-- A caller that got no reply sends the same batch again, and is given the reply that it missed.
local function run_once()
  local replies = 'replies:' .. caller.worker
  local last = call('HGET', replies, caller.connection)
  last = last and cmsgpack.unpack(last) or { 0 }
  if last[1] >= caller.sequence then return last[2], last[1] end
  local job = call('HMGET', 'job', 'id', 'run', 'turn')
  if is_given(caller.run) and job[1] == caller.job and (tonumber(job[2]) or 0) > caller.run then
    return nil, 'LATE another worker has begun the next run'
  elseif last[1] < caller.stored or caller.job ~= '' and job[1] ~= caller.job then
    return nil, 'LOST it has lost writes, as after a restart without `appendfsync always`'
  elseif caller.has_turn and job[3] ~= caller.worker then
    return nil, 'LATE this worker has stalled, and another has ended the run'
  end

  for field, value in pairs(caller.notes) do set_note(field, caller.worker, value) end
  local result, has_changed = {}, false
  for index, operation in ipairs(batch) do
    args, place = operation[2], index
    local words, is_change = operations[operation[1]]()
    result[index], has_changed = words, has_changed or is_change
  end
  for counter, value in pairs(counters) do call('HSET', 'job', counter, string.format('%.0f', value)) end
  if not has_changed then return result, last[1] end
  call('HSET', replies, caller.connection, cmsgpack.pack({ caller.sequence, result }))
  return result, caller.sequence
end

local result, stored = run_once()
if not result then return redis.error_reply(stored) end
if not is_given(caller.clock) then return { result, stored, {}, {}, {} } end

-- The caller also hears what has changed since it last asked.
local since, notes = '(' .. digits(caller.clock), {}
for _, field in ipairs(call('ZRANGEBYSCORE', 'changes', since, '+inf')) do
  local author, value = unpack(cmsgpack.unpack(call('HGET', 'notes', field)))
  if author ~= caller.worker then
    notes[#notes + 1] = field
    notes[#notes + 1] = value
  end
end
local counts = call('HMGET', 'job', 'clock', 'waiting', 'active', 'done', 'run')
for index = 1, 5 do counts[index] = tonumber(counts[index]) or 0 end
counts[6], counts[7], counts[8] = call('HLEN', 'parked'), call('LLEN', 'failures'), call('LLEN', 'items')
return { result, stored, counts, call('ZRANGEBYSCORE', 'hosts', since, '+inf'), notes }
