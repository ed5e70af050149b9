-- The mod's files in the user folder, which a player may have edited.
local M = {}

-- Returns the file's table, an empty one if there is no file, or nil if it is damaged.
function M.read(path)
  -- The game's parser does not know the byte order mark that Windows editors write.
  local text = (readFile(path) or ""):gsub("^\239\187\191", "")
  if not text:find("%S") then return {} end
  local values = jsonDecode(text, path)
  return type(values) == "table" and values or nil
end

return M
