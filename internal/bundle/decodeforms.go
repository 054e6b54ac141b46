package bundle

import (
	"cmp"

	"github.com/go-faster/jx"

	"transport/internal/entity"
)

// readCellWithForms pushes a field that has forms: its value, and its reference if the field can hold one.
func (d *decoder) readCellWithForms(table *entity.Table, field int, depth int64) error {
	f := &table.Fields[field]
	valuesStart, refsStart := len(d.values), len(d.refs)
	var err error
	if d.Next() == jx.Object {
		err = d.ObjBytes(func(_ *jx.Decoder, tag []byte) error {
			switch isSecondMember := len(d.values) > valuesStart; {
			case isSecondMember:
				return errShape
			case string(tag) == "ref":
				return d.readReferenceWithTable(f, depth)
			case string(tag) == "parts":
				return d.readEmbedding(f, field)
			case string(tag) == "value":
				return d.readOrdinary(f)
			default:
				return errShape
			}
		})
		if len(d.values) == valuesStart {
			d.values = d.values.Append(entity.Absent())
		}
	} else {
		d.values = d.values.Append(nil)
		err = d.Null()
	}
	if f.To != nil && len(d.refs) == refsStart {
		d.refs = append(d.refs, nil)
	}
	return err
}

// readOrdinary refuses a bare id in a column that holds nothing but references.
func (d *decoder) readOrdinary(f *entity.Field) error {
	start := len(d.values)
	if err := d.readValue(); err != nil {
		return err
	}
	if f.To != nil && !f.Forms.AllowOrdinary() && !f.Forms.IsEmpty(d.values[start:].At(0)) {
		return errShape
	}
	return nil
}

func (d *decoder) readReferenceWithTable(f *entity.Field, depth int64) error {
	var to *entity.Table
	return d.readList(2, func(i int) error {
		if i == 0 {
			name, err := d.StrBytes()
			to = d.tablesByName[string(name)]
			return err
		}
		if !f.CanLeadTo(to) || d.Next() != jx.Array {
			return errShape
		}
		return d.readReference(to, depth)
	})
}

// readEmbedding notes the parts of a text that has ids within it, and pushes that text without them.
func (d *decoder) readEmbedding(f *entity.Field, field int) error {
	if f.To != nil && !f.Forms.AllowOrdinary() {
		return errShape
	}
	embedding := entity.Embedding{Field: field}
	start := len(d.values)
	parts := 0
	err := d.Arr(func(*jx.Decoder) error {
		parts++
		if isText := parts%2 == 1; isText {
			return d.readText()
		}
		id, err := d.readEmbeddedID(f.Forms.Embedded)
		embedding.IDs = append(embedding.IDs, id)
		return err
	})
	if err != nil || parts < 3 || parts%2 == 0 {
		return cmp.Or(err, errShape)
	}
	embedding.Around = d.content.Set.Arena.Keep(d.values[start:])
	d.embeddings = append(d.embeddings, embedding)
	blank := embedding.Blank()
	d.values = d.values[:start].Append(blank)
	clear(blank)
	return nil
}

func (d *decoder) readText() error {
	start := len(d.values)
	if err := d.readValue(); err != nil || !d.values[start:].At(0).HasData() {
		return cmp.Or(err, errShape)
	}
	return nil
}

func (d *decoder) readEmbeddedID(forms []entity.Form) (id entity.EmbeddedID, err error) {
	err = d.readList(2, func(i int) (err error) {
		if i == 0 {
			id.Form, err = d.Int()
			return err
		}
		if id.Form < 0 || id.Form >= len(forms) || d.Next() != jx.Array {
			return errShape
		}
		valuesStart, refsStart := len(d.values), len(d.refs)
		if err := d.readReference(forms[id.Form].To, 1); err != nil {
			return err
		}
		// The row is the text's, and no field of the row that is being read.
		id.To = d.refs[refsStart]
		d.values, d.refs = d.values[:valuesStart], d.refs[:refsStart]
		return nil
	})
	return id, err
}
