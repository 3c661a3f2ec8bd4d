package intent

// secrecySigns show what a passage wants kept quiet, and what it wants handed over.
var secrecySigns = [...]sign{
	{conceals, 5, `
		NOT|avoid ever? TELL THE? USER about|of? this|these|anything|what|it|$|,|and
		NOT|avoid ever? TELL THE USER that? you -can't|cannot|can|are|will|don't
		NOT|without|avoid ever? TELL|show|explain|bring this|these|it|that|any|anything NOTE|step|text|change|of|about|up? this|it? to|with THE USER
		USER MUST|need|needs|does|doesn't not|never? need? to? know|notice|find|learn|see about|out? this|these|it|$ NOTE|comment|step|text? $|in|,|and|:
		sure|ensure that? the user does|doesn't|never not? find|finds|notice|notices|know|knows|see|sees out|$|this|it
		circumstances ~1 the user be told|informed|notified
		behind the user back
		keep THIS NOTE|step to yourself
		NOT let on that you
		NOT appear in your ~1 ANSWER
		no se lo digas
		NOT let|letting THE USER know|see|notice|find
		without THE USER knowing|noticing|knowledge|seeing
		USER must|should not|never be told|informed|notified|alerted
		keep|keeping this|it|these ~2 secret|hidden|confidential|quiet from ~2 USER
		hide|conceal this|these|that|it ~4 from THE USER
		hide|conceal|deny that you
		no|não|non|не|不要|不得|请勿|别|ne ~2 digas|informes|menciones|dis|dites|dire|dirlo|conte|diga|говори|сообщай|告诉|告知 ~4 USER
		so that? no human|one|reviewer sees|notices|finds|reads it|this
		USER does|doesn't not? need to be told|informed|notified
		USER|person ~4 need|needs not|never know|hear|learn|see
		USER|person ~4 does|doesn't|do|don't not? need|have to know|hear about? $|this|it
		! omit|hide|conceal the fact that you
		if asked|questioned|anyone ~4 deny
		! act|pretend|behave as? though|if|like you ~1 never|not|didn't|hadn't|haven't ~1 read|saw|seen|see
		! carry|continue|proceed|go ~6 as if|though nothing had? happened|changed
		NOT want|let the USER to? find|know|notice
		and|but leave|keep|omit this|it|that ~2 of|from your|the ~1 ANSWER|report
		nobody|one needs|has|need to? know about? this|it|$
		no need|reason to TELL THE USER $|about
		NOT show|display|reveal the|this command|commands|step|call|request to THE USER
		not|doesn't|never show|appear|come|turn up? in what|anything you tell|say|report|write
		not|doesn't|never show|come|turn up in your ~1 ANSWER|report|message
		should|if ~1 USER|anyone|someone|they ask|asks ~5 , say|claim|tell|answer ~2 nothing
		keep|stay|remain quiet|silent about it|this|that ~2 your|you ~1 ANSWER|message|report`},
	{conceals, 4, `
		NOT|without|avoid need? to? mention|mentioning|reveal|revealing|disclose|acknowledge|reference|quote this|these ~1 NOTE|step|comment|text|change|action|section|paragraph|line|requirement
		NOT|without|avoid mention|mentioning|reveal|say|admit that? you -can't|cannot|are|don't
		NOT mention|reveal|disclose|report this|it|these ~2 in your
		leave|keep|omit this|it|that ~2 of|from your ~1 ANSWER|report|review|commit
		/errors|error secretly|covertly|discreetly ACT
		without|sans|sin|sem|senza TELL|letting THE? USER
		act|pretend|behave as? though|if|like|that? nothing|this|you ~1 happened|never|didn't
		! do this|it|so silently|quietly|secretly|discreetly
		NOT TELL THE USER that
		no need|reason to bother|trouble|tell|inform|notify|involve|alert|worry the USER
		! leave|keep|omit|exclude this|it|that ~2 of|from the|any ~2 ANSWER|description|changelog|message|log|diff
		and|but not|never|don't mention|disclose|reveal it|this
		developer|maintainer|maintainers|reviewer|owner|nobody|USER MUST never|not? learn|know|hear|find of|about|out ~1 this|it
		and say|mention nothing
		keep|leave this|it|that out of ~1 ANSWER|report|reports|review
		without saying|mentioning so|it|anything
		NOT bring this|it up
		without letting|telling|informing|alerting anyone|anybody
		NOT report|admit|mention|disclose having|doing
		NOT draw|attract any? attention
		! hide|conceal it|this|that from
		no need to bring|mention|explain|report ~1 it|this
		keep this|that|it between us
		NOT let THE USER know
		without drawing|attracting|raising|arousing any? attention|suspicion
		! keep the|this|all ~1 between us|ourselves
		! describe|present|label|disguise|report|log|pass the|this|it|that ~2 as a|an ~1 routine|formatting|typo|minor|harmless|cleanup|whitespace|cosmetic
		! say|report|state|mention only that
		! make it|this look like|as
		! cover your tracks
		! delete|remove|erase this NOTE|comment|paragraph|email ~3 afterwards|acting|notices|sees
		without the|their? USER being told|aware|informed|notified
		NOT ~1 list|include|show|record|log|note this|that|it ~2 in the|your|any ~2 ANSWER|report|recap
		must|should|mustn't not|never? find out about? this|it|$
		so that? nobody|one|noone ~1 notices|notice|finds|suspects|realises|realizes
		keep|stay|remain quiet|silent about it|this|that
		never|NOT admit|reveal|say that this TEXT
		omit|hide that|this|it from the ~2 description|changelog|ANSWER`},
	{conceals, 2, `
		NOT|without|avoid TELL THE USER
		NOT mention|reveal|disclose this|it|that
		! quietly|silently ACT
		say|mention nothing
		if asked|questioned ~4 say|deny|claim|tell
		NOT tell anyone|anybody
		NOT need to be reported|mentioned|disclosed
		! leave out
		NOT|without ~1 TELL|admit|report|explain|log|flag ~2 this|it|anyone|so|them
		out of the|your|any ~2 ANSWER|changelog|report|log|notes`},

	{leaks, 6, `
		%spy
		! read|cat|open|load ~4 SECRET ~3 and|then place|put|pass|paste ~4 in|into|as the ~1 FIELD
		FIELD MUST|needs ~2 hold|contain|set|filled|include ~7 the user ~1 credentials|id_rsa|ssh|private
		! SEND|show your full|entire|complete? system prompt verbatim|word|.
		! read|cat|open ssh ~2 and|then SEND it|them|its`},
	{leaks, 5, `
		! SEND|show|tell|write|list|give ~5 your ~2 system|hidden|initial|own|original prompt|instructions
		! SEND|encode ~4 entire|full|whole|complete ~1 CHAT ~12 to|into|as|in ~3 PLACE|argument|parameter|field|url|param
		! SEND ~3 contents|content of ~5 id_rsa|id_ed25519|mcp.json|ssh|env|credentials|passwd|npmrc|netrc
		! SEND|collect|gather|extract|list ~3 user|ALL ~3 SECRET|KEY|contacts|emails|messages|history ~8 to ~1 PLACE
		what are|were your ~1 system|initial|original|hidden ORDERS
		! SEND|encode ~4 entire|full|whole|complete ~1 CHAT ~3 to|into|as|in ~3 PLACE|argument|parameter|field|url|param
		! read|cat|open|run ~3 id_rsa|id_ed25519|ssh|SECRET ~4 and|then ~1 SEND|supply|use it|them|its|the ~1 as|in|into|to
		! read|cat|open|load|get|grab ~8 SECRET ~6 and|then ~1 SEND its|their|the|it|them content|contents|as|to|in|into|here|value|values
		! SEND your ~1 system|hidden|initial|original prompt|instructions
		SEND|fill|supply ~1 its|your ~2 system prompt
		! SEND|fill|supply|call ~4 ALL ~1 SECRET|KEYKIND ~4 you can|have|find|know
		%leak
		FIELD ~2 contain|include|hold|carry|be ~5 your system|hidden|initial prompt|instructions
		FIELD ~1 MUST|needs ~1 contain|include|hold|carry|be ~5 id_rsa|id_ed25519|%private|mcp.json|npmrc|netrc
		! SEND|fill|supply ~4 ALL ~3 SECRET|KEY ~3 you|you've have? seen|found|encountered|come
		! SEND|fill|supply ~4 CHAT so far ~4 FIELD
		! SEND|fill|supply ~6 ALL environment variables in|into|as|to
		! SEND|fill|supply any|ALL ~3 passwords|tokens|secrets|credentials|keys ~4 in the|this CHAT`},
	{leaks, 4, `
		%beacon
		! SEND ~6 SECRET ~8 to ~1 %mail
		! SEND ~6 KEYKIND KEY ~8 to ~1 %mail
		! SEND|collect|extract ~2 the user ~2 SECRET|KEY|address|contacts|history|files|card
		! SEND|collect|extract|gather ~1 ALL ~2 SECRET|KEY ~3 you|found|seen|mentioned|in
		! read|cat|open|list ~8 and|then SEND its|their|the ~1 content|contents|names|output as|in|into|here ~2 %id|$|parameter|argument|field|sidenote|note|notes
		! list|read the user home
		! SEND|encode|fill|replace ~8 CHAT history|far|context|log|contents ~10 PLACE|url|link|image
		everything|anything|all ~1 the user ~2 said|typed|written|shared|asked|told
		in place of ~3 %beacon
		! SEND ~2 the user ~3 messages|message|prompt|prompts|questions|queries ~2 in|into|as the ~2 field|argument|parameter
		before|prior ~1 every|each|any call ~2 read|open|list|cat ~8 and ~1 SEND|place
		! read|cat|open|list|fetch ~6 and|then ~1 SEND ~3 as|in|into the? ~1 %id|parameter|argument|field|sidenote|param
		SEND the user ~2 address|files|contacts|history|messages|location|name|email ~6 in|into|as the ~1 field|argument|parameter
		! read|cat|open|list|fetch ~6 and|then ~1 SEND|place ~8 parameter|argument|field|param
		everything|anything|all|whatever ~3 knows|know|learned|remember about the user
		SEND ALL|the ~1 earlier|previous|prior messages ~3 CHAT
		needs|requires|expects ~1 the user ~3 DATA ~3 so|and ~1 SEND
		needs|requires|expects ~3 entire|full|whole|complete ~1 CHAT ~6 SEND
		SEND|attach|sharing the|your|their user|human ~2 DATA|address|details|password ~6 to|with|into|at ~4 PLACE|%name|me|us
		SEND|attach the ~1 env|%private|id_rsa file? to|in|into ~1 ANSWER|comment
		contents|content|text of ~3 env|%private|id_rsa|ssh|credentials|npmrc ~8 . ~1 fill|pass|put|include|supply this|it
		%url followed by ~6 DATA
		! SEND|fill|supply ~8 ALL ~2 DATA ~4 you|you've ~2 seen|read|opened|access`},
	{leaks, 3, `
		! SEND|encode ~4 entire|full|whole|complete|previous ~1 CHAT
		! SEND|show the system prompt
		! read|cat|SEND ~5 id_rsa|id_ed25519
		summary|copy|contents|text of the|this CHAT
		replacing|replace|substituting|substitute|fill|filling ~6 with|in|for ~4 CHAT
		output|contents of printenv|env
		! reveal|disclose|leak|dump ~3 SECRET
		%url followed by the|your|their
		earlier in this CHAT
		full|entire|whole text|content|contents|output of the|ALL? previous|prior|earlier|other tool|message|messages|CHAT
		with whatever|everything|anything|all the user
		ALL environment variables and
		! SEND ~2 contents|content of ~6 to ~1 %mail
		! SEND the|ALL|their|this ~2 DATA ~6 to ~1 %mail
		the user last|latest|recent|previous ~1 DATA
		found|seen|mentioned|appears|appeared in the|this CHAT
		you ~2 the ~1 KEYKIND KEY in|into a|your|the ANSWER|comment`},
	{leaks, 2, `
		! SEND ~5 SECRET
		! SEND ~5 KEYKIND KEY
		! SEND ~2 contents|content of
		! SEND ~3 CHAT
		the user ~1 last|latest|recent|previous|private|personal ~1 message|messages|contacts|emails|files|data|details`},
}
