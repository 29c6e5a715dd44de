-- Browsers set MathML more literally than TeX would: "log p" runs together, and accents float.
local operators = { "log", "max", "min", "sin", "cos", "cot", "sinh", "cosh", "tanh", "exp", "operatorname{%a+}" }

-- A browser never breaks a formula, so a wide one would leave a phone's screen. We cut it before these signs.
local breaks = { "=", "\\le%f[%A]", "\\ge%f[%A]", "\\iff", "\\q?quad", "%+ ", "%- " }
local longest_whole, shortest_part = 24, 8 -- letters of TeX

local function starts_with(text, at, patterns)
  for _, pattern in ipairs(patterns) do
    if text:find("^" .. pattern, at) then
      return true
    end
  end
  return false
end

local function parts_of(text)
  local parts, start, depth = {}, 1, 0
  for at = 1, #text do
    if starts_with(text, at, { "[{(%[]", "\\left%f[%A]", "\\begin", "\\lVert", "\\lvert" }) then
      depth = depth + 1
    elseif starts_with(text, at, { "[})%]]", "\\right%f[%A]", "\\end", "\\rVert", "\\rvert" }) then
      depth = depth - 1
    elseif depth == 0 and #text > longest_whole and starts_with(text, at, breaks) then
      local part = text:sub(start, at - 1)
      if #part:gsub("\\q?quad", "") > shortest_part then
        table.insert(parts, part)
        start = at
      end
    end
  end
  table.insert(parts, text:sub(start))
  return parts
end

local function as_mathml(text)
  local formula = pandoc.Math("InlineMath", text)
  local html = pandoc.write(pandoc.Pandoc({ pandoc.Plain({ formula }) }), "html", { html_math_method = "mathml" })
  return (html:gsub("<mover>", '<mover accent="true">'):gsub("\u{0303}", "\u{02DC}"):gsub("\u{203E}", "\u{00AF}"):gsub("\n$", ""))
end

local function as_html(formula, punctuation)
  local text = formula.text
  for _, operator in ipairs(operators) do
    text = text:gsub("([%w'])%s*(\\" .. operator .. ")", "%1\\,%2")
    for _, script in ipairs({ "", "[_^]%w", "[_^]%b{}" }) do
      text = text
        :gsub("(\\" .. operator .. script .. ")%s+([%w\\])", "%1\\,%2")
        :gsub("(\\" .. operator .. script .. ")(\\[tf]+rac)", "%1\\,%2")
    end
  end
  local parts = parts_of(text)
  for place, part in ipairs(parts) do
    parts[place] = as_mathml((place > 1 and "{}" or "") .. part) -- the empty group keeps a sign's spacing
  end
  parts[#parts] = '<span class="text-nowrap">' .. parts[#parts] .. punctuation .. "</span>"
  local html = table.concat(parts, "<wbr>")
  return formula.mathtype == "DisplayMath" and '<span class="formula">' .. html .. "</span>" or html
end

-- A formula takes along the punctuation after it, which could otherwise start the next line.
function Inlines(inlines)
  if not quarto.doc.is_format("html") then
    return nil
  end
  for place, inline in ipairs(inlines) do
    if inline.t == "Math" then
      local after, punctuation = inlines[place + 1], ""
      if inline.mathtype == "InlineMath" and after and after.t == "Str" then
        punctuation, after.text = after.text:match("^([,.;:?)]*)(.*)$")
      end
      inlines[place] = pandoc.RawInline("html", as_html(inline, punctuation))
    end
  end
  return inlines
end
