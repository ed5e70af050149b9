-- Returns a function of the time that is true at first, and then once each `period`.
return function(period)
  local due = -math.huge
  return function(now)
    if now < due - 1e-6 then return false end
    -- Keeps its phase, so that a frame rate that does not divide the period costs no turns.
    due = now - due < period and due + period or now + period
    return true
  end
end
