package schema

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"transport/internal/entity"
)

// farDate matches a date after the year 9999 or before the year 1.
var farDate = regexp.MustCompile(`^\d{5,}-\d\d-\d\d|^\d{4}-\d\d-\d\d.* BC$`)

func (c *Column) fitTime(v entity.Value) (entity.Value, error) {
	at, zoned, ok := entity.ParseTime(v.String())
	hasDate := at.Year() != 0
	needsDate := c.Type != entity.TypeTime
	switch {
	case !ok && c.AnyYear && farDate.MatchString(v.String()):
		return v, nil
	case !ok:
		return nil, errors.New("is not a date or time like 2025-12-31 23:59:00")
	case c.AcceptsAnyType:
		return v, nil
	case hasDate != needsDate:
		return nil, fmt.Errorf("is not a %s", c.Type)
	case c.Type == entity.TypeInstant && !zoned:
		return nil, errors.New("names no time zone, and the column needs one")
	case c.Type != entity.TypeInstant:
		at = at.UTC()
	}
	stored := entity.Text(c.Type.FormatTime(at))
	if !c.holdsTime(at) {
		return nil, c.errOutsideRange()
	}
	if !c.Type.Same(stored, v) || !c.onTick(at.Second()*int(time.Second)+at.Nanosecond()) {
		return nil, errors.New("is more precise than the column")
	}
	return stored, nil
}

func (c *Column) holdsTime(at time.Time) bool {
	if c.Lowest == "" {
		return true
	}
	lowest, _, _ := entity.ParseTime(c.Lowest)
	highest, _, _ := entity.ParseTime(c.Highest)
	return !at.Before(lowest) && !at.After(highest)
}

// onTick reports whether the column can store this fraction of a minute exactly.
func (c *Column) onTick(nanoseconds int) bool {
	if c.Tick == ThirdTick {
		// The 300ths of a second are read as whole milliseconds, which end in 0, 3 or 7.
		return slices.Contains([]int{0, 3e6, 7e6}, nanoseconds%1e7)
	}
	return c.Tick == 0 || nanoseconds%c.Tick == 0
}
