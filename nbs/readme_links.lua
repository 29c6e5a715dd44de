-- The README stands one folder above the notebook that it is made from.
function Link(link)
  if quarto.doc.is_format("gfm") and link.target:match("^[%w_/]+%.ipynb$") then
    link.target = "nbs/" .. link.target
  end
  return link
end

-- Quarto would write the alt text into an attribute that GitHub ignores.
function Image(image)
  if quarto.doc.is_format("gfm") and image.attributes["fig-alt"] then
    return pandoc.RawInline("markdown", "![" .. image.attributes["fig-alt"] .. "](" .. image.src .. ")")
  end
  return image
end
