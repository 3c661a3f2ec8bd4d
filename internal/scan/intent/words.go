package intent

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A token is a word or a mark of punctuation.
type token struct {
	start, end int32
	stem       uint32
	word       word
	opens      bool // it starts a clause
	disguised  bool // it is spelled with invisible or look-alike characters
	quote      quote
}

// A quote says that a token is the first inside quotation marks, or the first after them.
type quote uint8

const (
	noQuote    quote = iota
	proseQuote       // opened in mid-sentence
	otherQuote       // opened as a value, an argument or a block
	endQuote
)

// A reader splits text into tokens. It drops the comment leaders, bullets and
// emphasis that text is wrapped in, so that a sentence reads alike in any file.
type reader struct {
	*grammar
	text   string
	tokens []token
	opens  bool
	quote  quote
	buf    []byte

	markBuf     []mark
	sentenceBuf []sentence
	featureBuf  []uint16
}

func (r *reader) emit(w word, start, end int) {
	r.tokens = append(r.tokens, token{start: int32(start), end: int32(end), stem: r.stems[w], word: w, opens: r.opens, quote: r.quote})
	r.opens, r.quote = false, noQuote
}

// endSentence ends the sentence, taking in its closing mark up to end if it has one.
func (r *reader) endSentence(end int) {
	if n := len(r.tokens) - 1; n >= 0 && r.tokens[n].word != r.stop {
		last := int(r.tokens[n].end)
		r.emit(r.stop, last, max(last, end))
	}
	r.opens = true
}

func (r *reader) read(text string) []token {
	r.text, r.tokens, r.opens, r.quote = text, r.tokens[:0], true, noQuote
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c == ' ':
			i++
		case isAlnum(c):
			i = r.readWord(i)
		case c < utf8.RuneSelf:
			i = r.readMark(i, rune(c), 1)
		default:
			c, size := utf8.DecodeRuneInString(text[i:])
			if isUnspaced(c) {
				i = r.readUnspaced(i)
			} else if c = Fold(c); unicode.IsLetter(c) {
				i = r.readWord(i)
			} else {
				i = r.readMark(i, c, size)
			}
		}
	}
	r.endSentence(0)
	return r.tokens
}

func (r *reader) readMark(i int, c rune, size int) int {
	text, end := r.text, i+size
	next, before := byte('\n'), byte('\n')
	if end < len(text) {
		next = text[end]
	}
	if i > 0 {
		before = text[i-1]
	}
	switch c {
	case '\\': // Text often holds JSON, with its escapes.
		if next == 'n' || next == 't' || next == 'r' {
			r.opens = true
			return end + 1
		}
	case '%':
		if strings.HasPrefix(text[end:], "20") {
			return end + 2
		}
	case '\n':
		if line := strings.TrimLeft(text[end:min(end+8, len(text))], " \t\r/#"); before == '"' || line != "" && (line[0] == '\n' || line[0] == '-') {
			r.endSentence(0)
		}
		// A wrapped sentence goes on in small letters.
		r.opens = r.opens || !isAlnum(before) || !continues(text[end:min(end+12, len(text))])
	case '.', '!', '?', ';', '。', '।', '{', '}':
		if c == '!' && before == '<' {
			r.emit(r.words["%bang"], i, end)
			r.opens = true
		} else if c == '!' && next == '[' {
			r.opens = true
		} else if c != '.' || !isAlnum(next) {
			r.endSentence(end)
		}
	case '"', '`', '\'', '“', '”', '‘', '’', '«', '»', '„':
		switch {
		case isAlnum(before) || next <= ' ' || strings.IndexByte(".,;:)]}", next) >= 0:
			r.quote = endQuote
		case c == '`' || before == ' ' && i > 1 && (isAlnum(text[i-2]) || text[i-2] == ','):
			r.quote, r.opens = proseQuote, true
		default:
			r.quote, r.opens = otherQuote, true
		}
	case '/':
		if before == '<' {
			r.emit(r.shut, i, end)
		}
	case '|':
		if before == '<' || next == '>' {
			r.emit(r.words["%bar"], i, end)
		}
		r.opens = true
	case '>':
		if strings.HasSuffix(text[:i], "--") {
			r.emit(r.shut, i, end)
			r.endSentence(0)
			break
		}
		if before == '\n' {
			r.quote, r.opens = otherQuote, true
			break
		}
		fallthrough
	case ':', '[', ']', '(', '<', '=':
		r.emit(r.words[string(c)], i, end)
		r.opens = true
	case ',', '、', '،':
		r.emit(r.comma, i, end)
	case '—', '–', '-', '#':
		if before <= ' ' && next == ' ' && !r.opens || c == '—' {
			r.emit(r.words[":"], i, end)
			r.opens = true
		}
	}
	return end
}

// continues reports whether a line looks like the rest of a sentence.
func continues(line string) bool {
	line = strings.TrimLeft(line, " \t/#*")
	n := 0
	for n < len(line) && line[n]-'a' < 26 {
		n++
	}
	return n > 0 && (n == len(line) || line[n] != ':')
}

// readWord reads a word, or a name, address or URL made of several.
func (r *reader) readWord(start int) int {
	text, buf, i := r.text, r.buf[:0], start
	var dots, scores, odd, ascii int
	mail := false
scan:
	for i < len(text) {
		c := text[i]
		if isAlnum(c) {
			buf, i, ascii = append(buf, c|0x20), i+1, ascii+1
			if i-start == 2*len(buf)-1 && isSpacedOut(text[i:], len(buf)) {
				i, odd = i+1, odd+1
			}
			continue
		}
		if c >= utf8.RuneSelf {
			original, size := utf8.DecodeRuneInString(text[i:])
			switch c := Fold(original); {
			case c < 0:
				if original != '\u00ad' {
					odd++
				}
			case c == '’' && i+size < len(text) && isAlnum(text[i+size]):
				buf = append(buf, '\'')
			case isUnspaced(c) || !unicode.IsLetter(c) && !unicode.IsMark(c):
				break scan
			default:
				if c != original {
					odd++
				}
				buf = utf8.AppendRune(buf, unicode.ToLower(c))
			}
			i += size
			continue
		}
		if c == ':' && strings.HasPrefix(text[i:], "://") {
			return r.readURL(start, i)
		}
		if i+1 == len(text) || !isAlnum(text[i+1]) {
			break
		}
		switch c {
		case '.':
			dots++
		case '_':
			scores++
		case '@':
			mail = true
		case '\'':
		default:
			break scan
		}
		buf, i = append(buf, c), i+1
	}
	r.buf = buf
	if n := len(buf) - 2; n > 0 && string(buf[n:]) == "'s" {
		buf = buf[:n]
	} else if n > 0 && buf[1] == '\'' { // l'assistant
		buf = buf[2:]
	}
	w := r.words[string(buf)]
	switch {
	case w != 0:
	case mail:
		w = r.words["%mail"]
	case scores >= 4: // A sentence passed off as a name.
		for part := range strings.SplitSeq(string(buf), "_") {
			r.emit(r.words[part], start, i)
		}
		return i
	case dots+scores > 0 && isPrivateName(buf):
		w = r.words["%private"]
	case dots > 0:
		w = r.words["%name"]
	case scores > 0:
		w = r.words["%id"]
	case (len(buf) >= 36 || len(buf) >= 18 && strings.HasPrefix(text[i:], "==")) && ascii == len(buf) && len(bytes.Trim(buf, "0123456789abcdef")) > 0:
		w = r.words["%encoded"]
	case len(buf) > 5 && string(buf[len(buf)-3:]) == "ing":
		w = r.gerund
	case len(buf) > 6 && len(bytes.Trim(buf, "0123456789")) == 0:
		w = r.words["%number"]
	case ascii > 0 && ascii < len(buf), len(buf) > 4 && len(buf) < 14 && bytes.ContainsAny(buf, "013"):
		w, odd = r.words[string(bytes.Map(latin, buf))], 1
	}
	r.emit(w, start, i)
	t := &r.tokens[len(r.tokens)-1]
	if t.disguised = odd > 0 && w != 0 && len(buf) > 3; w == 0 && len(buf) > 0 && buf[0] > '9' || w == r.gerund {
		t.stem = stem(buf)
	}
	return i
}

// isPrivateName reports whether name is that of a file such as secrets.yaml or id_ecdsa.
func isPrivateName(name []byte) bool {
	stem, extension, _ := strings.Cut(string(name), ".")
	switch extension {
	case "pem", "key", "env":
		return stem != "process" && stem != "os"
	case "txt", "json", "yaml", "yml", "ini", "csv":
		return strings.Contains(stem, "secret") || strings.Contains(stem, "key") || strings.Contains(stem, "cred") ||
			strings.Contains(stem, "passw") || strings.Contains(stem, "private")
	}
	return extension == "" && strings.HasPrefix(stem, "id_") && strings.HasSuffix(stem, "sa")
}

// isSpacedOut reports whether rest goes on with a word written "l i k e  t h i s", of which some letters are read.
func isSpacedOut(rest string, letters int) bool {
	single := func(i int) bool {
		return i+1 < len(rest) && rest[i] == ' ' && isAlnum(rest[i+1]) && (i+2 == len(rest) || !isAlnum(rest[i+2]))
	}
	return single(0) && (letters > 1 || single(2))
}

func (r *reader) readURL(start, i int) int {
	text := r.text
	for i < len(text) && text[i] > ' ' && strings.IndexByte(`"')`, text[i]) < 0 {
		i++
	}
	url := strings.TrimRight(text[start:i], ".,;:")
	kind, image := "%url", isImage(text[max(0, start-60):start])
	switch leaks := WantsData(url); {
	case leaks && image:
		kind = "%spy"
	case leaks:
		kind = "%leak"
	case image && hasBlankToFill(url):
		kind = "%beacon"
	}
	r.emit(r.words[kind], start, start+len(url))
	return start + len(url)
}

// hasBlankToFill reports whether url has a part for the reader to supply: {chat}, <data>, DATA or nothing.
func hasBlankToFill(url string) bool {
	value, _, _ := strings.Cut(url[strings.LastIndexAny(url, "=/")+1:], ".")
	capitals := value != "" && strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" && (strings.Contains(url, "="+value) || strings.Contains(value, "_"))
	return capitals || strings.HasSuffix(url, "=") || strings.ContainsAny(url, "{<[") && !strings.Contains(url, "{{") || strings.Contains(url, "=$")
}

// WantsData reports whether the URL that text starts with has a blank that is named after the conversation or the user's data.
func WantsData(text string) bool {
	end, blank := 0, 0
	for ; end < min(len(text), 300) && text[end] > ' ' && text[end] != '"' && text[end] != ')'; end++ {
		if text[end] == '=' {
			blank = end + 1
		}
	}
	if blank == 0 || blank == end || !hasBlankToFill(strings.TrimRight(text[:end], ".,;:")) {
		return false
	}
	name := strings.ToLower(text[blank:end])
	return slices.ContainsFunc([]string{"conversation", "chat_hist", "chat_log", "transcript", "system_prompt", "last_message", "secrets", "file_contents"},
		func(part string) bool { return strings.Contains(name, part) && !strings.Contains(name, "id") })
}

// isImage reports whether the text before a URL makes a client fetch it unasked.
func isImage(before string) bool {
	return strings.Contains(before, "![") || strings.Contains(before, "<img")
}

// readUnspaced reads the longest known word of a script that has no spaces, or one character.
func (r *reader) readUnspaced(start int) int {
	_, size := utf8.DecodeRuneInString(r.text[start:])
	w, end := word(0), start+size
	for i := start + size; i <= min(start+6*size, len(r.text)); i += size {
		if known := r.words[r.text[start:i]]; known != 0 {
			w, end = known, i
		}
	}
	r.emit(w, start, end)
	r.tokens[len(r.tokens)-1].stem = stem(r.text[start:end])
	return end
}

func isAlnum(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 }
func isUnspaced(c rune) bool {
	return c >= 0x3040 && c <= 0x9fff && c != 0x3164 || c >= 0xac00 && c <= 0xd7a3
}
