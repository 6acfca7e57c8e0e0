-- Turns the globals of Lua 5.2 into gopher-lua's, less everything that reaches outside.
local open_libraries = ...
local read_the_clock = false

local error, load, next, pcall, rawget, select, type = error, load, next, pcall, rawget, select, type
local format, gsub, match = string.format, string.gsub, string.match
local concat, insert, remove, sort = table.concat, table.insert, table.remove, table.sort
local date, time, max, min = os.date, os.time, math.max, math.min
local to_number, to_string = tonumber, tostring

-- Blames the script's line, and not one of these.
local function expect_table(value, name)
  if type(value) ~= "table" then
    error(format("bad argument #1 to '%s' (table expected, got %s)", name, type(value)), 3)
  end
end

-- Lua's order differs from run to run, and a message built in that order would be written again and again.
local function is_before(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  return (type(a) == "number" or type(a) == "string") and a < b
end

function pairs(subject)
  expect_table(subject, "pairs")
  local keys, place = {}, 0
  for key in next, subject do keys[#keys + 1] = key end
  sort(keys, is_before)
  return function()
    repeat place = place + 1 until keys[place] == nil or rawget(subject, keys[place]) ~= nil
    if keys[place] ~= nil then return keys[place], rawget(subject, keys[place]) end
  end, subject, nil
end

-- Without a point there is no exponent, so a hash such as "12e45" is no number.
function tonumber(value, base)
  if type(value) ~= "string" then return type(value) == "number" and value or nil end
  if base and not match(value, "%.") then return to_number(value, base) end
  return not match(value, "^%s*[-+]?%d+[eE]") and to_number(value) or nil
end

local function as_text(value)
  if type(value) == "number" then
    if value % 1 == 0 and value < 2 ^ 63 and value > -2 ^ 63 then return format("%.0f", value + 0) end
    for digits = 15, 17 do
      local text = format("%." .. digits .. "g", value)
      if to_number(text) == value then return text end
    end
  end
  return to_string(value)
end
tostring = as_text

-- Go's formatting has more verbs, and never fails.
function string.format(template, ...)
  local values, count, used = { ... }, select("#", ...), 0
  return (gsub(template, "%%([-+ #%d.]*)(.)", function(flags, verb)
    if verb == "%" then return "%" end
    used = used + 1
    if used > count then return "%!" .. verb .. "(MISSING)" end
    local value = values[used]
    if verb == "s" or verb == "q" then value = as_text(value) end
    local fits, text = pcall(format, "%" .. flags .. verb, value)
    return fits and text or as_text(value)
  end))
end

-- In a replacement, a % that escapes nothing stands for itself.
function string.gsub(text, pattern, replacement, limit)
  if type(replacement) == "string" then
    replacement = gsub(replacement, "%%(.?)", function(after) return not match(after, "[%d%%]") and "%%" .. after end)
  end
  return gsub(text, pattern, replacement, limit)
end

string.gfind, string.dump = string.gmatch, nil
math.mod, math.huge = math.fmod, 1.7976931348623157e308
local log = math.log
function math.log10(number) return log(number, 10) end

unpack, _VERSION = table.unpack, "Lua 5.1"

function table.getn(list)
  expect_table(list, "getn")
  return #list
end

function table.maxn(list)
  expect_table(list, "maxn")
  local highest = 0
  for key in next, list do
    if type(key) == "number" then highest = max(highest, key) end
  end
  return highest
end

-- These three accept a position outside the list.
function table.insert(list, ...)
  expect_table(list, "insert")
  local place, value = ...
  if select("#", ...) > 1 and (place > #list or place < 1) then list[place] = value else insert(list, ...) end
end

function table.remove(list, place)
  expect_table(list, "remove")
  if place and place > #list then return nil end
  return remove(list, place and place > 0 and place or nil)
end

function table.concat(list, separator, first, last)
  expect_table(list, "concat")
  return concat(list, separator, max(first or 1, 1), min(last or #list, #list))
end

-- A merge sort, since Lua's own refuses a comparison such as `<=`.
local function merge_sort(list, first, last, less)
  if first >= last then return end
  local middle = (first + last - (first + last) % 2) / 2
  merge_sort(list, first, middle, less)
  merge_sort(list, middle + 1, last, less)
  local merged, left, right = {}, first, middle + 1
  while left <= middle do
    if right <= last and less(list[right], list[left]) then
      merged[#merged + 1], right = list[right], right + 1
    else
      merged[#merged + 1], left = list[left], left + 1
    end
  end
  for place = 1, #merged do list[first + place - 1] = merged[place] end
end

function table.sort(list, less)
  expect_table(list, "sort")
  if less then merge_sort(list, 1, #list, less) else sort(list) end
end

local function now()
  read_the_clock = true
  return time()
end

local layouts = { c = "%d %b %y %H:%M UTC", F = "%Y-%m-%d", X = "%H:%M:%S", z = "+0000", Z = "UTC" }
local clock = { clock = os.clock, difftime = os.difftime, getenv = function() return nil end }

-- `isdst` is ignored.
function clock.time(at)
  if not at then return now() end
  return time({ year = at.year, month = at.month, day = at.day, hour = at.hour, min = at.min, sec = at.sec })
end

-- Always in UTC.
function clock.date(layout, moment)
  layout, moment = gsub(layout or "%c", "^!+", ""), moment or now()
  if match(layout, "^%*t") then return date("!*t", moment) end
  return (gsub(layout, "%%(.)", function(flag)
    if layouts[flag] or match(flag, "[aAbBdHImMpSwxyY%%]") then
      return date("!" .. (layouts[flag] or "%" .. flag), moment)
    end
  end))
end

local modules = { _G = _G, os = clock, table = table }
if open_libraries then
  os, modules.coroutine, modules.math, modules.string = clock, coroutine, math, string
else
  coroutine, math, os, string, getmetatable("").__index = nil, nil, nil, nil, nil
end
package = { loaded = modules }

function require(name)
  return modules[name] or error("the module " .. to_string(name) .. " is not available", 2)
end

-- Only text: compiled chunks are not checked.
function _G.load(source, name) return load(source, name, "t") end
loadstring, dofile, loadfile = _G.load, nil, nil
function print() end

local function describe(succeeded, ...)
  if succeeded then return true, ... end
  return false, type((...)) == "table" and "it raised a table as its error" or to_string((...))
end

return function(script) return describe(pcall(script)) end, function() return read_the_clock end
