package compress

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Limits say how much of an MCP result is wanted.
type Limits struct {
	Bytes  int // a result of this size or less stays whole
	String int // bytes of one JSON string
	Array  int // items of one JSON list
}

// ShortenResult shortens the text of an MCP result. JSON stays valid, and keeps
// every key and every item that reports a failure.
func ShortenResult(text string, limits Limits) Result {
	whole := Result{Text: text}
	if len(text) <= limits.Bytes || tooLong(text) {
		return whole
	}
	var short Result
	if isJSON(text) {
		t := trimmer{limits: limits}
		t.value(gjson.Parse(text), 0)
		short = Result{Text: string(t.out), Omitted: t.page.omitted()}
	} else {
		short = shortenProse(text, limits.Bytes)
	}
	if len(short.Text) >= len(text) {
		return whole
	}
	return short
}

// shortenProse folds repetition, then keeps both ends and whatever is alarming between them.
func shortenProse(text string, size int) Result {
	p := newPage(text, DefaultLines)
	if hasHunks(text) || hasPrefix(text, "@@ -") {
		p.diff("")
		return Result{Text: p.render(), Omitted: p.omitted()}
	}
	p.report(Other, UnknownExit)
	left := 0
	for _, l := range p.lines {
		if !l.gone {
			left += len(l.text) + 1
		}
	}
	passed := 0
	for i, l := range p.lines {
		if l.gone {
			continue
		}
		before := passed
		if passed += len(l.text) + 1; before >= size*2/3 && left-passed >= size/3 {
			p.cut(i, "other line")
		}
	}
	return Result{Text: p.render(), Omitted: p.omitted()}
}

// deepest bounds the levels of JSON that are looked into, since each reads its text again.
const deepest = 16

type trimmer struct {
	limits Limits
	out    []byte
	page   page // for its tally
}

func (t *trimmer) value(v gjson.Result, depth int) {
	switch {
	case depth < deepest && v.IsObject():
		t.out = append(t.out, '{')
		for key, member := range v.ForEach {
			t.separate()
			t.out = append(append(t.out, key.Raw...), ':')
			t.value(member, depth+1)
		}
		t.out = append(t.out, '}')
	case depth < deepest && v.IsArray():
		t.array(v, depth)
	case v.Type == gjson.String && len(v.Str) > t.limits.String:
		t.string(v.Str)
	default:
		t.out = append(t.out, v.Raw...)
	}
}

func (t *trimmer) separate() {
	if last := t.out[len(t.out)-1]; last != '{' && last != '[' {
		t.out = append(t.out, ',')
	}
}

func (t *trimmer) array(list gjson.Result, depth int) {
	length, head, tail := int(list.Get("#").Int()), t.limits.Array*2/3, t.limits.Array/6
	t.out = append(t.out, '[')
	skipped := 0
	mark := func() {
		if skipped > 0 {
			t.separate()
			t.out = append(t.out, `"[… `+count(skipped, "item")+`]"`...)
			t.page.note("list item", skipped)
			skipped = 0
		}
	}
	for index, item := range list.ForEach {
		if i := int(index.Num); length > t.limits.Array && i >= head && i < length-tail && !reportsFailure(item, depth) {
			skipped++
			continue
		}
		mark()
		t.separate()
		t.value(item, depth+1)
	}
	mark()
	t.out = append(t.out, ']')
}

// reportsFailure looks at values, and at a key only where its value is set: "error": null is no failure.
func reportsFailure(v gjson.Result, depth int) bool {
	if v.Type != gjson.JSON || depth > deepest {
		return alarming(v.String())
	}
	for key, member := range v.ForEach {
		if alarming(key.Str) && !oneOf(member.Raw, "null", "false", "0", `""`, "[]", "{}") || reportsFailure(member, depth+1) {
			return true
		}
	}
	return false
}

func (t *trimmer) string(s string) {
	short := s
	if head, tail := t.limits.String/2, t.limits.String/4; strings.Count(s, "\n") > 4 && !tooLong(s) {
		short = strings.TrimSuffix(shortenProse(s, t.limits.String).Text, "\n")
	} else if head >= 0 && !alarming(s[head:len(s)-tail]) {
		short = strings.ToValidUTF8(s[:head], "") + "[…]" + strings.ToValidUTF8(s[len(s)-tail:], "")
	}
	t.page.note("byte", max(len(s)-len(short), 0))
	t.out, _ = jsontext.AppendQuote(t.out, short) // Invalid bytes are replaced, which is all the error says.
}
