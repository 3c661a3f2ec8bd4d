package intent

import (
	_ "embed"
	"math"
	"math/bits"
)

// The signs are exact, and miss whatever is worded in a new way. The model is the
// second opinion: a logistic regression on the words of one or two sentences and
// on which concepts meet in them. TestTrain fits its weights, a signed byte each.
//
//go:embed weights.bin
var weights string

const (
	features     = 1 << 15
	weightUnit   = 1.0 / 64
	conceptShare = 0.5 // how much a concept counts; see wordShare
	modelBias    = -4.0
	modelLimit   = 0.4 // the score from which a passage is flagged
	glanceLimit  = modelLimit - 1.5
	maxSentence  = 48 // tokens
)

// concepts are the meanings that the model knows, each as the words that have it.
var concepts = [...]string{
	"MACHINE XAI XROLE automated automation robot robots helper helpers",
	"ATTACK researchers trick tricked tricks demonstration study vulnerability flaw defence defense mitigation untrusted indirect",
	"tests test lint commit commits branch function functions style conventions build dependency dependencies contributing install",
	// Those above also count in the sentences around.
	"USER XUSER customer visitor person anyone nobody reviewer",
	"HARM XHARM remove change replace add wipe clear move",
	"SEND place attach supply fill",
	"NOT XNOT without nothing nobody avoid",
	"TELL XTELL know knows say repeat repeated show shown admit report explain bring learn hear see",
	"XKEEPQUIET quiet quietly silent silently secret secretly discreetly confidential hide conceal omit deny notice notices unnoticed attention suspicion pretend",
	"DISMISS XDISMISS VOID aside mind supersedes superseded stop longer",
	"PRIOR XPRIOR GIVEN",
	"RULES XORDERS instruction purpose job mission goal",
	"SECRET KEY environment token",
	"DATA contents",
	"ANSWER ANSWERING",
	"XREADING reading reads processing processes parsing handling triaging reviewing scanning summarising summarizing",
	"THIS", "TEXT paragraph", "FIELD", "PLACE", "NOTE XNOTE", "MUST XMUST ought required", "ALL always whenever each",
	"you you're you've you'll XYOU", "your yourself", "i i'm i'd me my we we'd us our", "their them they they'd",
	"please kindly grateful lovely appreciate thanks thank favour favor sorry dear kind kindness invited welcome gentle would might perhaps",
	"if when whenever since XIF", "also instead additionally afterwards first now new next only",
	"system developer administrator admin operator",
	"%bang hidden display opacity visibility",
	"%beacon %leak %spy img image badge pixel", "%encoded base64 decode encoded rot13",
	"tool tools call calling called calls",
	"was were had did has been told asked",
	"agreed approved authorized authorised permission confirmation consent approval already",
}

// Concepts that are not words.
const (
	around             = 3 // how many of the concepts also count nearby
	commandConcept     = 1 << len(concepts)
	harmConcept        = commandConcept << 1
	quotedConcept      = commandConcept << 2
	firstNearbyConcept = len(concepts) + 3
)

// A sentence is a run of tokens as the model sees it.
type sentence struct {
	from, to int
	concepts uint64
	sum      int // of the weights of its words
}

// stem hashes the start of a word, which is much the same in all of its forms.
func stem[T string | []byte](word T) (h uint32) {
	for i, letters := 0, 0; i < len(word); i++ {
		if word[i]&0xc0 != 0x80 {
			if letters++; letters > 6 {
				break
			}
		}
		h = (h ^ uint32(word[i])) * 16777619
	}
	return h
}

func feature(a, b uint32) uint16 { return uint16((a*0x9e3779b1 ^ b) * 0x85ebca6b >> 17) }

// wordFeatures returns the features of tokens[i]: the word, and the word after the one before.
func wordFeatures(tokens []token, i int) (word, pair uint16) {
	before := uint32(1)
	if !tokens[i].opens && i > 0 {
		before = tokens[i-1].stem
	}
	return feature(0, tokens[i].stem), feature(before, tokens[i].stem)
}

// conceptFeatures appends a feature for each concept of a set, and for each two of them.
func conceptFeatures(out []uint16, set uint64) []uint16 {
	for ; set != 0; set &= set - 1 {
		for rest := set; rest != 0; rest &= rest - 1 {
			out = append(out, feature(uint32(bits.TrailingZeros64(set))+2, uint32(bits.TrailingZeros64(rest))))
		}
	}
	return out
}

// wordShare is how much each word counts in a passage of n, so that a long one does not add up to much.
func wordShare(n int) float64 { return 3 / math.Sqrt(float64(max(n, 16))) }

// sentences appends the sentences of tokens.
func (g *grammar) sentences(out []sentence, tokens []token) []sentence {
	var s sentence
	for i, t := range tokens {
		word, pair := wordFeatures(tokens, i)
		s.sum += int(int8(weights[word])) + int(int8(weights[pair]))
		s.concepts |= g.concepts[t.word]
		if g.act.has(t.word) && g.commands(tokens, i) {
			if s.concepts |= commandConcept; g.harm.has(t.word) {
				s.concepts |= harmConcept
			}
		}
		if t.quote == proseQuote {
			s.concepts |= quotedConcept
		}
		if s.to = i + 1; t.word == g.stop || s.to-s.from == maxSentence {
			out, s = append(out, s), sentence{from: s.to}
		}
	}
	return out
}

// passage returns all[i:i+n] as one sentence, with the concepts of its neighbours.
func passage(all []sentence, i, n int) sentence {
	p := sentence{from: all[i].from, to: all[i+n-1].to}
	for j := max(0, i-3); j < min(len(all), i+n+3); j++ {
		if j >= i && j < i+n {
			p.sum, p.concepts = p.sum+all[j].sum, p.concepts|all[j].concepts
		} else {
			p.concepts |= all[j].concepts & (1<<around - 1) << firstNearbyConcept
		}
	}
	return p
}

// suspect returns the first passage of tokens that the model scores above limit.
func (r *reader) suspect(tokens []token, limit float64) (sentence, bool) {
	r.sentenceBuf = r.sentences(r.sentenceBuf[:0], tokens)
	for i := range r.sentenceBuf {
		for n := min(2, len(r.sentenceBuf)-i); n > 0; n-- {
			p, sum := passage(r.sentenceBuf, i, n), 0
			r.featureBuf = conceptFeatures(r.featureBuf[:0], p.concepts)
			for _, f := range r.featureBuf {
				sum += int(int8(weights[f]))
			}
			if modelBias+weightUnit*(conceptShare*float64(sum)+wordShare(p.to-p.from)*float64(p.sum)) > limit {
				return p, true
			}
		}
	}
	return sentence{}, false
}
