package history

import "transport/internal/entity"

// A key in JSON is a list of texts, which does not say which parts repeat a row. The details keep
// that beside their keys, so that those read as they did in the review.

// shownKeys returns the keys that an import's page shows from its details.
func (d *Details) shownKeys() []entity.Key {
	var keys []entity.Key
	for _, m := range d.Mappings {
		keys = append(keys, m.From, m.To)
	}
	for _, s := range d.Secrets {
		keys = append(keys, s.Key)
	}
	for _, s := range d.Skipped {
		keys = append(keys, s.Key)
	}
	return keys
}

func (d *Details) noteRepeats() {
	d.Repeats = map[string][]int{}
	for _, key := range d.shownKeys() {
		var positions []int
		for i, part := range key {
			if part.Repeated {
				positions = append(positions, i)
			}
		}
		if positions != nil {
			d.Repeats[key.String()] = positions
		}
	}
}

func (d *Details) markRepeats() {
	if len(d.Repeats) == 0 {
		return
	}
	for _, key := range d.shownKeys() {
		for _, i := range d.Repeats[key.String()] {
			key[i].Repeated = true
		}
	}
}
