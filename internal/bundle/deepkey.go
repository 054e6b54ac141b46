package bundle

import (
	"bytes"

	"transport/internal/entity"
)

// A key has those of all its parents within it, so the lines of a deep tree mostly repeat the key of the line
// before. The encoder then copies its text, and the decoder steps over it.

// deepLevels is how many levels make a key worth remembering.
const deepLevels = 16

// deepKey is a key as the content has it.
type deepKey struct {
	row    *entity.Row
	text   []byte
	levels int64
}

func (k *deepKey) remember(row *entity.Row, text []byte, levels int64) {
	if levels >= deepLevels && row != k.row {
		clear(k.text)
		*k = deepKey{row: row, text: append(k.text[:0], text...), levels: levels}
	}
}

func (k *deepKey) zero() { clear(k.text) }

// readReference reads a key of the given table, and pushes the row that it names.
func (d *decoder) readReference(table *entity.Table, depth int64) error {
	if depth == 1 {
		d.keyDepth = 0
	}
	// Looking ahead reads the text once more, so it is done for a key and its parents alone.
	if !d.hasDeepKeys || depth > 2 {
		return d.readKey(table, depth)
	}
	ahead := d.Decoder
	text, err := ahead.Raw()
	if err != nil {
		return d.readKey(table, depth)
	}
	if known := &d.deepKey; known.row != nil && known.row.Table == table && bytes.Equal(text, known.text) {
		d.Decoder = ahead
		d.pushReference(known.row)
		return d.reachLevel(depth - 1 + known.levels)
	}
	if err := d.readKey(table, depth); err != nil || depth > 1 {
		return err
	}
	d.deepKey.remember(d.refs[len(d.refs)-1], text, d.keyDepth)
	return nil
}

// reachLevel notes how deep the current key is nested, and holds that to the limit.
func (d *decoder) reachLevel(depth int64) error {
	d.keyDepth = max(d.keyDepth, depth)
	d.hasDeepKeys = d.hasDeepKeys || depth >= deepLevels
	if depth > d.limits.Nesting {
		return Size{Nesting: depth}.CheckLimits(d.limits)
	}
	return nil
}
