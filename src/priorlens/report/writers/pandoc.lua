-- Word fields, and the escapes that pandoc's writers omit.

local function field_character(kind)
  return ('<w:fldChar w:fldCharType="%s"/>'):format(kind)
end

local function enclose(span, opening, closing)
  span.content:insert(1, pandoc.RawInline("openxml", opening))
  span.content:insert(pandoc.RawInline("openxml", closing))
  return span.content
end

local bookmark_id = 1000000 -- above the ids that pandoc assigns

-- Bookmarks are raw XML because some versions of pandoc rename those that it writes.
function Span(span)
  local instruction, bookmark = span.attributes.field, span.attributes.bookmark
  if bookmark then
    bookmark_id = bookmark_id + 1
    local opening = ('<w:bookmarkStart w:id="%d" w:name="%s"/>'):format(bookmark_id, bookmark)
    return enclose(span, opening, ('<w:bookmarkEnd w:id="%d"/>'):format(bookmark_id))
  elseif instruction then
    -- A field is formatted like its own runs, and a caption's number is bold.
    local run = instruction:find("^SEQ") and "<w:r><w:rPr><w:b/></w:rPr>%s</w:r>" or "<w:r>%s</w:r>"
    local opening = run:format(field_character("begin"))
      .. run:format('<w:instrText xml:space="preserve"> ' .. instruction .. " </w:instrText>")
      .. run:format(field_character("separate"))
    return enclose(span, opening, run:format(field_character("end")))
  end
end

-- For each output format: the format of its raw text, a pattern, and the raw text for each match.
local ESCAPES = {
  -- "&" would start a character reference.
  gfm = { "markdown", "&%f[%w#]", { ["&"] = "\\&" } },
  -- These would be set as an opening quotation mark and an accent.
  latex = { "latex", "[`^]", { ["`"] = "\\textasciigrave{}", ["^"] = "\\textasciicircum{}" } },
}

function Str(str)
  if not ESCAPES[FORMAT] then return nil end
  local raw_format, pattern, replacements = table.unpack(ESCAPES[FORMAT])
  local inlines, position = {}, 1
  for first, character, after in str.text:gmatch("()(" .. pattern .. ")()") do
    table.insert(inlines, pandoc.Str(str.text:sub(position, first - 1)))
    table.insert(inlines, pandoc.RawInline(raw_format, replacements[character]))
    position = after
  end
  table.insert(inlines, pandoc.Str(str.text:sub(position)))
  return inlines
end
