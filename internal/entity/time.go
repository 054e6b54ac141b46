package entity

import "time"

var (
	timeLayouts = []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, time.TimeOnly, "15:04"}
	zoneLayouts = []string{"", "Z07:00", " Z07:00", "Z07", "Z0700"}
)

// ParseTime reads an ISO 8601 date, time or both, and reports whether it names
// a zone. A time of day alone falls in the year 0.
func ParseTime(text string) (at time.Time, zoned, ok bool) {
	// SQL puts a space between the date and the time, where ISO 8601 puts a T.
	const dateEnd = len(time.DateOnly)
	if len(text) > dateEnd && text[dateEnd] == ' ' {
		text = text[:dateEnd] + "T" + text[dateEnd+1:]
	}
	for _, layout := range timeLayouts {
		for _, zone := range zoneLayouts {
			if at, err := time.Parse(layout+zone, text); err == nil {
				return at, zone != "", true
			}
		}
	}
	return time.Time{}, false, false
}

// FormatTime writes a time as a value of this type travels.
func (t Type) FormatTime(at time.Time) string {
	switch t {
	case TypeDate:
		return at.Format(time.DateOnly)
	case TypeTime:
		return at.Format("15:04:05.999999999")
	case TypeInstant:
		return at.Format("2006-01-02 15:04:05.999999999-07:00")
	default:
		return at.Format("2006-01-02 15:04:05.999999999")
	}
}
