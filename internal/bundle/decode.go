package bundle

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/go-faster/jx"
	"github.com/klauspost/compress/gzip"

	"transport/internal/entity"
	"transport/internal/fault"
)

const longestHeader = 4 * mebibyte

// tooDeepForParser ends the error with which the parser refuses over 10,000 levels of JSON. Only keys can have those.
const tooDeepForParser = "depth: maximum"

// Decode reads what [Content.Encode] wrote, to its end. The caller zeroes it.
func Decode(r io.Reader, limits Size) (content *Content, err error) {
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return nil, damaged("its content cannot be unpacked").Because(err)
	}
	err = readAhead(unpacked, func(lines io.Reader) (err error) {
		content, err = decodeLines(lines, limits)
		return err
	})
	return content, err
}

func decodeLines(lines io.Reader, limits Size) (*Content, error) {
	dec := &decoder{
		limits:   limits,
		input:    bufio.NewReaderSize(lines, handoverSize),
		rowsByID: map[string]*entity.Row{},
	}
	defer dec.zeroBuffers()
	if err := dec.readAll(); err != nil {
		if dec.content != nil {
			dec.content.Zero()
		}
		if fault.As(err) != nil {
			return nil, err
		}
		if strings.HasSuffix(err.Error(), tooDeepForParser) {
			return nil, keyTooDeep(dec.keyDepth - 1)
		}
		// The cause may quote the content, so it goes neither to the user nor to the log.
		return nil, damaged(fmt.Sprintf("line %d of its content cannot be read", dec.lineNumber))
	}
	return dec.content, nil
}

// decoder reads the content in one pass. A reference to a row that has not been read yet
// makes a stub, which is filled in if the row comes later.
type decoder struct {
	jx.Decoder
	input      *bufio.Reader
	lineNumber int
	limits     Size
	// size measures what has been read so far.
	size Size

	content      *Content
	tablesByName map[string]*entity.Table
	// referredByKey is set at the Index of each table whose rows a reference can name by their key.
	referredByKey []bool
	// rowsByID finds the rows of those tables. An id is a table's index followed by a key,
	// in which each reference is replaced by the position of its row.
	rowsByID map[string]*entity.Row
	// rowCounts is indexed by a table's Index.
	rowCounts []int
	// ownedLists provides the memory of each row's Owned.
	ownedLists entity.Slab[*entity.Row]

	// line, text, id and values are reused buffers. They hold plaintext, so zeroBuffers overwrites them.
	line, text, id []byte
	// values and refs collect the current row. They are stacks, because keys nest within it.
	values entity.Tuple
	refs   []*entity.Row
	// embeddings are those of the current row.
	embeddings entity.Embeddings
	// tree holds the rows of the current entity, in the order of its line.
	tree []treeRow
	// deepKey is the last that was read, and keyDepth the deepest level that the current key has reached.
	deepKey     deepKey
	keyDepth    int64
	hasDeepKeys bool
}

type treeRow struct {
	row *entity.Row
	// depth is the number of owners above the row.
	depth      int
	ownedCount int
	// places counts the rows that it owns of each list.
	places map[*entity.Table]int32
}

var errShape = errors.New("a line does not fit the header")

func (d *decoder) zeroBuffers() {
	for _, buffer := range [][]byte{d.line, d.text, d.id, d.values} {
		clear(buffer[:cap(buffer)])
	}
	d.deepKey.zero()
	// The reader's own buffer is private, so it is overwritten by making it read zeros.
	d.input.Reset(bytes.NewReader(make([]byte, d.input.Size())))
	_, _ = d.input.Peek(d.input.Size())
}

func (d *decoder) readAll() error {
	if err := d.readHeader(); err != nil {
		return err
	}
	for {
		err := d.readLine()
		if errors.Is(err, io.EOF) {
			return d.checkCounts()
		}
		if err != nil {
			return err
		}
		if err := d.readEntity(); err != nil {
			return err
		}
	}
}

func (d *decoder) checkCounts() error {
	counts := map[string]int{}
	for i, count := range d.rowCounts {
		if count > 0 {
			counts[d.content.Tables[i].Name] = count
		}
	}
	if !maps.Equal(counts, d.content.Manifest.Counts) {
		return damaged("it holds other rows than its manifest counts")
	}
	return nil
}

// readLine fills d.line, or returns io.EOF after the last line. It checks the limits after each
// part of a line, so that an endless line cannot exhaust memory.
func (d *decoder) readLine() error {
	d.line = d.line[:0]
	d.lineNumber++
	for {
		part, err := d.input.ReadSlice('\n')
		d.line = append(d.line, part...)
		d.size.Content += int64(len(part))
		d.size.Line = int64(len(d.line))
		if tooLarge := d.size.CheckLimits(d.limits); tooLarge != nil {
			return tooLarge
		}
		if errors.Is(err, io.EOF) && len(d.line) > 0 {
			// The last line need not end with a line break.
			return nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (d *decoder) readHeader() error {
	if err := d.readLine(); err != nil {
		return err
	}
	if len(d.line) > longestHeader {
		return errHeader
	}
	var head header
	err := json.Unmarshal(d.line, &head)
	if err != nil {
		return err
	}
	d.content, d.tablesByName, err = head.content()
	if err != nil {
		return err
	}
	d.rowCounts = make([]int, len(head.Tables))
	d.referredByKey = make([]bool, len(head.Tables))
	for _, table := range d.content.Tables {
		for field := range table.Fields {
			// An owner is named by its position in the line, and not by its key.
			if !table.IsOwned() || field != table.Owners[0] {
				d.markReferredByKey(&table.Fields[field])
			}
		}
	}
	return nil
}

// markReferredByKey marks the tables that a field leads to, and those whose keys nest within theirs.
func (d *decoder) markReferredByKey(f *entity.Field) {
	for _, table := range f.Targets() {
		if d.referredByKey[table.Index] {
			continue
		}
		d.referredByKey[table.Index] = true
		for _, field := range table.Key {
			d.markReferredByKey(&table.Fields[field])
		}
	}
}

// readEntity adds the entity in d.line to the content.
func (d *decoder) readEntity() error {
	d.ResetBytes(d.line)
	d.tree = d.tree[:0]
	var root entity.Entity
	if err := d.ObjBytes(d.memberReader(&root)); err != nil {
		return err
	}
	// A line holds at least one row, and nothing after its object.
	if len(d.tree) == 0 || d.Next() != jx.Invalid {
		return errShape
	}
	// An owner comes before its rows, so its list is ready by the time that they join it.
	for _, node := range d.tree {
		node.row.Owned = d.ownedLists.Take(node.ownedCount)[:0]
		if owner := node.row.Owner(); owner != nil {
			owner.Owned = append(owner.Owned, node.row)
		}
	}
	root.Row = d.tree[0].row
	d.content.Entities = append(d.content.Entities, root)
	return nil
}

// memberReader returns a function that reads the members of one JSON object: an entity, or one
// group of its owned rows.
func (d *decoder) memberReader(root *entity.Entity) func(*jx.Decoder, []byte) error {
	var table *entity.Table
	return func(_ *jx.Decoder, member []byte) (err error) {
		switch string(member) {
		case "table":
			var name []byte
			name, err = d.StrBytes()
			table = d.tablesByName[string(name)]
		case "selected":
			root.Selected, err = d.Bool()
		case "row":
			err = d.readRow(table)
		case "rows":
			err = d.Arr(func(*jx.Decoder) error { return d.readRow(table) })
		case "owned":
			err = d.Arr(func(*jx.Decoder) error { return d.ObjBytes(d.memberReader(root)) })
		default:
			err = errShape
		}
		return err
	}
}

// readList reads an array that must have exactly the given length.
func (d *decoder) readList(length int, readElement func(i int) error) error {
	elements, err := d.ArrIter()
	if err != nil {
		return err
	}
	i := 0
	for ; elements.Next(); i++ {
		if i == length {
			return errShape
		}
		if err := readElement(i); err != nil {
			return err
		}
	}
	if elements.Err() != nil || i != length {
		return errShape
	}
	return nil
}
