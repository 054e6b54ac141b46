package folder

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"transport/internal/entity"
)

// These tags mark the texts that YAML could not hold line by line.
const (
	// tagCRLF is on a text whose lines all end in CRLF, whatever the file's own do.
	tagCRLF = "!crlf"
	// tagEscaped is on a text in which a backslash begins an escape.
	tagEscaped = "!escaped"
	// tagBlob is tagEscaped for binary data that may have ids within it.
	tagBlob = "!blob"
)

// scalar is a single value as a file has it.
type scalar struct {
	tag, text string
	// bare is set on what goes without quotes although a text would need them, such as a number.
	bare bool
}

// position is where a scalar stands, which decides the characters that need quotes.
type position int

const (
	afterName position = iota
	inBrackets
	// inText is within the brackets of an id, which a ">" could end.
	inText
)

// textScalar returns a text in the plainest form that keeps it exact.
func textScalar(text string, at position) scalar {
	if !utf8.ValidString(text) {
		return scalar{tag: tagEscaped, text: escape(text)}
	}
	if at != afterName || !needsBlock(text) || fitsBlock(text) {
		return scalar{text: text}
	}
	withLF := strings.ReplaceAll(text, "\r\n", "\n")
	if fitsBlock(withLF) && strings.ReplaceAll(withLF, "\n", "\r\n") == text {
		return scalar{tag: tagCRLF, text: withLF}
	}
	return scalar{tag: tagEscaped, text: escape(text)}
}

// needsBlock reports whether a text has lines, of which one at least is not blank.
func needsBlock(text string) bool {
	return strings.Contains(text, "\n") && strings.TrimSpace(text) != ""
}

func fitsBlock(text string) bool {
	return !strings.ContainsFunc(text, func(char rune) bool { return char != '\n' && char != '\t' && isHidden(char) })
}

// isHidden reports whether a character would not show in a review, or not survive an editor.
func isHidden(char rune) bool {
	return !unicode.IsPrint(char) && entity.Visible(string(char)) != string(char)
}

// escape writes backslashes and hidden characters as escapes, and keeps lines and tabs.
func escape(text string) string {
	var escaped strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, `\`, `\\`)) {
		line, hasEnd := strings.CutSuffix(line, "\n")
		cells := strings.Split(line, "\t")
		for i, cell := range cells {
			cells[i] = entity.Visible(cell)
		}
		escaped.WriteString(strings.Join(cells, "\t"))
		if hasEnd {
			escaped.WriteByte('\n')
		}
	}
	return escaped.String()
}

func unescape(escaped string) (string, error) {
	var text []byte
	for {
		before, _, found := strings.Cut(escaped, `\`)
		text = append(text, before...)
		if !found {
			return string(text), nil
		}
		char, isMultibyte, rest, err := strconv.UnquoteChar(escaped[len(before):], 0)
		switch {
		case err != nil:
			return "", errBadEscape
		case isMultibyte:
			text = utf8.AppendRune(text, char)
		default:
			text = append(text, byte(char))
		}
		escaped = rest
	}
}

// exactText undoes what [textScalar] does.
func (s scalar) exactText() (string, error) {
	switch s.tag {
	case tagCRLF:
		return strings.ReplaceAll(s.text, "\n", "\r\n"), nil
	case tagEscaped, tagBlob:
		return unescape(s.text)
	default:
		return s.text, nil
	}
}

// inline spells a scalar on one line.
func (s scalar) inline(at position) string {
	spelt := s.text
	if !s.bare {
		spelt = quoteIfNeeded(s.text, at)
	}
	if s.tag == "" {
		return spelt
	}
	return s.tag + " " + spelt
}

// block spells a scalar as the lines that follow a name which stands at an indent.
func (s scalar) block(indent string) string {
	var block strings.Builder
	if s.tag != "" {
		block.WriteString(s.tag + " ")
	}
	block.WriteByte('|')
	if strings.IndexByte(" \t\n", s.text[0]) >= 0 {
		// YAML would otherwise take the text's own indent for that of the block.
		block.WriteByte('2')
	}
	body, endsLine := strings.CutSuffix(s.text, "\n")
	endsBlank := strings.HasSuffix(body, "\n")
	if !endsLine {
		block.WriteByte('-')
	} else if endsBlank {
		block.WriteByte('+')
	}
	for line := range strings.SplitSeq(body, "\n") {
		block.WriteByte('\n')
		if line != "" {
			block.WriteString(indent + "  " + line)
		}
	}
	if endsBlank {
		// Editors add and remove empty lines at the end of a file.
		block.WriteString("\n" + indent + "# The text includes the empty lines above.")
	}
	return block.String()
}

func quoteIfNeeded(text string, at position) string {
	needsEscapes := strings.ContainsFunc(text, isHidden) || at == inText && strings.Contains(text, ">")
	switch {
	case needsEscapes:
		return doubleQuoted(text, at)
	case isSafeUnquoted(text, at):
		return text
	case strings.Contains(text, "'") && !strings.ContainsAny(text, `"\`):
		return `"` + text + `"`
	default:
		// Between single quotes, a backslash that somebody types later stays one.
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
}

// doubleQuoted relies on YAML having each escape that Go writes for valid UTF-8.
func doubleQuoted(text string, at position) string {
	quoted := strconv.Quote(text)
	if at == inText {
		return strings.ReplaceAll(quoted, ">", `\x3e`)
	}
	return quoted
}

// likeNumber matches all that begins with a digit and that some version of YAML takes for a number or a time.
var likeNumber = regexp.MustCompile(`(?i)^(0[xob][0-9a-f_]*|[-+0-9_.:, etz]*)$`)

// isSafeUnquoted reports whether every reader of YAML takes a text for just that text.
func isSafeUnquoted(text string, at position) bool {
	first, _ := utf8.DecodeRuneInString(text)
	switch {
	case !unicode.IsLetter(first) && !unicode.IsDigit(first) && !strings.ContainsRune("/(_", first):
		return false
	case strings.HasSuffix(text, " "), strings.HasSuffix(text, ":"):
		return false
	case strings.Contains(text, ": "), strings.Contains(text, " #"):
		return false
	case at != afterName && strings.ContainsAny(text, ",[]{}?:"):
		return false
	case unicode.IsDigit(first):
		return !likeNumber.MatchString(text)
	}
	_, isBoolean := booleanOf(text)
	return !isBoolean && !strings.EqualFold(text, "null")
}
