package search

import (
	"math"
	"slices"
)

const (
	// nameBonus is the gain of a doc whose name the query covers completely,
	// which puts "create_issue" before "create_issue_link".
	nameBonus = 0.5
	// serverShare is how much of its server's mean score a doc gains. "Cluster"
	// points at the Kubernetes tools even where the right one never says so.
	serverShare = 0.8
	// repeatTrust discounts a synonym that another word of the query has counted already.
	repeatTrust = 0.5
	// unaskedDeletion lowers a tool that deletes, as whoever wants one says so.
	unaskedDeletion = 0.8
)

// score returns each doc's score, and the least that counts as a fit.
func (x *Index) score(concepts []concept) (scores []float32, least float32) {
	n := len(x.docs)
	buffer := make([]float32, 2*n+len(x.stems))
	scores, strongest := buffer[:n:n], buffer[n:2*n]
	asked := buffer[2*n:] // by term, the trust with which the query names it
	for _, c := range concepts {
		if c.own != noTerm {
			asked[c.own] = 1
		}
	}
	var total float32
	for _, c := range concepts {
		rarity, synonymRarity := x.conceptRarity(c)
		total += c.weight * rarity
		for _, r := range c.readings {
			postings, worth := x.postings.at(int(r.first)), c.weight*r.trust
			if r.second != noTerm {
				postings = intersect(postings, x.postings.at(int(r.second)))
			} else if r.trust < 1 && asked[r.first] > 0 {
				worth *= repeatTrust
			}
			most := synonymRarity
			if r.first == c.own && r.second == noTerm {
				most = rarity
			}
			worth *= min(x.rarity(len(postings)), most)
			for _, p := range postings {
				if gain := worth*p.strength - strongest[p.doc]; gain > 0 {
					strongest[p.doc] += gain
					scores[p.doc] += gain
				}
			}
		}
		for _, r := range c.readings {
			asked[r.first] = max(asked[r.first], r.trust)
			if r.second != noTerm {
				asked[r.second] = max(asked[r.second], r.trust)
			}
		}
		clear(strongest)
	}
	x.addBonuses(scores, asked)
	if n == 0 || x.surelyFits(slices.Index(scores, slices.Max(scores)), concepts) {
		return scores, 0
	}
	return scores, leastFit(concepts, total)
}

// leastFit returns the score that the best doc must reach. It is a share of the
// query's total weight, up to a ceiling, since a long request says much that no doc would.
func leastFit(concepts []concept, total float32) float32 {
	const short = 4
	lacksWord := slices.ContainsFunc(concepts, concept.isForeign)                                            // for all we know, a file's name
	lacksSubject := slices.ContainsFunc(concepts, func(c concept) bool { return c.isForeign() && c.listed }) // such as "flight"
	switch {
	case len(concepts) > short && lacksWord:
		return min(0.35*total, 1.5)
	case len(concepts) > short, len(concepts) == 1 && !lacksWord:
		return 0
	case lacksSubject:
		return min(0.5*total, 5)
	case lacksWord:
		return min(0.35*total, 3)
	}
	return min(0.3*total, 3)
}

// surelyFits reports whether a doc fits whatever its score. It does if it has every word of the query, or if the
// query has the last word of its name and few docs do. The rest is then what it works on: "directions to the airport".
func (x *Index) surelyFits(doc int, concepts []concept) bool {
	name, hasAll := x.names.at(doc), true
	for _, c := range concepts {
		if c.own == noTerm {
			hasAll = false
			continue
		}
		postings := x.postings.at(int(c.own))
		if len(name) > 0 && c.own == name[len(name)-1] && c.weight == 1 && len(postings) <= 1+len(x.docs)/40 {
			return true
		}
		hasAll = hasAll && slices.ContainsFunc(postings, func(p posting) bool { return int(p.doc) == doc })
	}
	return hasAll
}

func (x *Index) addBonuses(scores, asked []float32) {
	deleting := []term{x.find(stem("delete")), x.find(stem("remove"))}
	sums := make([]float32, len(x.serverSizes))
	for i, score := range scores {
		sums[x.servers[i]] += score
	}
	for i, score := range scores {
		if score == 0 {
			continue
		}
		var covered float32
		name, server := x.names.at(i), x.servers[i]
		for _, t := range name {
			covered += asked[t] / float32(len(name))
			if asked[t] == 0 && slices.Contains(deleting, t) {
				score *= unaskedDeletion
			}
		}
		// The 2 keeps a server of one tool from counting that tool twice.
		scores[i] = score*(1+nameBonus*covered) + min(score, serverShare*sums[server]/(x.serverSizes[server]+2))
	}
}

// rarity is BM25's inverse document frequency. The padding keeps scores in a
// catalog of three entries comparable with those in one of hundreds.
func (x *Index) rarity(docsWithTerm int) float32 {
	const padding = 100
	return float32(math.Log(float64(len(x.docs)+padding) / (float64(docsWithTerm) + 0.5)))
}

// conceptRarity leans towards a word's commonest synonym: "show" is rare in a
// catalog only because its tools say "get". The rarity of its synonyms leans
// further, or "tweak" would put "edit" far above the usual "update".
func (x *Index) conceptRarity(c concept) (ofWord, ofSynonyms float32) {
	const lean, further = 0.4, 0.8
	var own, most int
	if c.own != noTerm {
		own = len(x.postings.at(int(c.own)))
	}
	for _, r := range c.readings {
		if r.second == noTerm && r.trust >= synonymTrust {
			most = max(most, len(x.postings.at(int(r.first))))
		}
	}
	rarity, gap := x.rarity(own), x.rarity(most)-x.rarity(own)
	return rarity + lean*gap, rarity + further*gap
}

// intersect returns the docs that are in both lists.
func intersect(a, b []posting) []posting {
	var both []posting
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].doc < b[0].doc:
			a = a[1:]
		case a[0].doc > b[0].doc:
			b = b[1:]
		default:
			both = append(both, posting{a[0].doc, min(a[0].strength, b[0].strength)})
			a, b = a[1:], b[1:]
		}
	}
	return both
}
