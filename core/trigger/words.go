package trigger

import (
	"strings"
	"sync"
)

// oneOf returns a test for a list of words. It does no work until it is used, since the module starts often.
//
//go:noinline
func oneOf(list string) func(string) bool {
	var words map[string]bool
	// lengths has, for each first byte, a bit for each length. It rules most words out without hashing them.
	var lengths *[256]uint32
	var once sync.Once
	fill := func() {
		words, lengths = map[string]bool{}, new([256]uint32)
		for word := range strings.FieldsSeq(list) {
			words[word] = true
			lengths[word[0]] |= 1 << len(word)
		}
	}
	return func(word string) bool {
		once.Do(fill)
		return word != "" && lengths[word[0]]>>len(word)&1 != 0 && words[word]
	}
}

func isKeyword(word string) bool {
	return word == "workflow" || word == "workflows" || word == "ultracode" || word == "deep-research"
}

// isStudyVerb holds the verbs of examining something.
var isStudyVerb = oneOf(`analyse analyze assess audit benchmark bisect catalog catalogue categorise categorize check classify compare
	count cross-check debug detect diagnose determine discover double double-check evaluate examine explore
	fact-check figure find grade hunt identify inspect inventory investigate lint locate look measure profile
	proofread rank read research review scan score search see study summarise summarize survey sweep trace track
	triage validate verify vet`)

// isWorkVerb holds the verbs that open an order to work on a project. Those of
// business processes, such as "deploy", "notify" and "approve", are left out.
func isWorkVerb(word string) bool {
	return isListedWorkVerb(word) || isStudyVerb(word) || len(word) > len("notify") &&
		(strings.HasSuffix(word, "ize") || strings.HasSuffix(word, "ise") && !strings.HasSuffix(word, "wise") || strings.HasSuffix(word, "ify"))
}

var isListedWorkVerb = oneOf(`add annotate apply backfill break build bump change clean collect consolidate convert cover create crawl
	dedupe deduplicate delete design dig do document draft eliminate ensure execute extract fill finish fix flag
	format gather generate get give go handle harden implement improve label list make map merge migrate move
	patch plan polish port redo reduce refactor remove rename repair replace resolve restructure rework rewrite
	run solve sort speed split switch tackle take test tidy translate turn untangle update upgrade wire work
	write`)

// isPipelineVerb holds the work that continuous integration does as often as agents do.
var isPipelineVerb = oneOf(`build create execute generate handle label merge run test`)

// isBroad holds the words of a job that is spread over many things.
var isBroad = oneOf(`all each every these whole entire codebase repo repository agent agents subagents`)

// namesAWord holds the words that show a keyword beside them to be a name.
var namesAWord = oneOf(`word words keyword keywords name named called mode modes flag option feature heading title label thanks`)

// opensDescription holds the first words of a sentence about other people or about a place in the program.
var opensDescription = oneOf(`they he she people users some most in inside on at from after to`)

// isDeterminer holds the words that open a verb's object.
var isDeterminer = oneOf(`the this these all each every our my`)

// takesWith holds the words after which "with X" does not name a means.
var takesWith = oneOf(`replace compare merge label flag annotate fill problem problems issue issues bug bugs error errors crash
	trouble wrong start starts starting begin begins beginning end ends ending work works working compatible
	compatibility integration conflict conflicts tagged marked prefixed lines prompts messages made created
	written started experience happens occurs fails interacts`)

// isOurKind holds the adjectives that mark a workflow as one of agents.
var isOurKind = oneOf(`dynamic multi-agent multiagent odw odw-wasm parallel fan-out`)

// leadsToKeyword holds the words that can stand between a negation and the keyword that it refuses.
func leadsToKeyword(word string) bool {
	return isLeadWord(word) || isOurKind(word)
}

var isLeadWord = oneOf(`a as it this use using run start with to need for`)

// isEngine holds the products that exist to run workflows.
var isEngine = oneOf(`actions circleci bitrise temporal cadence airflow argo prefect dagster flyte n8n zapier camunda comfyui
	snakemake nextflow inngest dify`)

// isOtherProduct adds those that have workflows among much else.
func isOtherProduct(word string) bool {
	return isPlatform(word) || isEngine(word)
}

var isPlatform = oneOf(`github gh gitlab gitea jenkins ci jira salesforce hubspot servicenow slack cloudflare databricks langgraph
	aws azure gcp`)

var isFiller = oneOf(`please pls plz kindly ok okay alright hey hi yes yeah sure great thanks now so and then also just next first
	finally actually instead let's lets`)

var isNegation = oneOf(`no not never without don't dont can't cannot won't shouldn't avoid stop skip`)

var isCondition = oneOf(`if when whenever unless once whether otherwise maybe perhaps suppose either tomorrow`)

// isReporting holds the words that bring in somebody else's speech, or an example.
var isReporting = oneOf(`say says said saying wrote reads told asked typed suggests suggested example e.g phrase sentence reproduce
	how`)

// isSpeaker holds the labels of the turns in a chat transcript.
var isSpeaker = oneOf(`user human customer me you assistant ai agent bot system`)

var isModal = oneOf(`can could should would may might must will lets allows`)

// isFiniteVerb holds the verbs that show the words before them to be a subject.
var isFiniteVerb = oneOf(`is isn't was wasn't are aren't were has had does doesn't did didn't won't fails failed broke seems seemed
	keeps took takes costs crashed crashes hangs looks got went ran found gave should needs`)

// isDangling holds the words that cannot end a sentence, so that a line break after one is only wrapping.
func isDangling(word string) bool {
	return isLinkWord(word) || isNegation(word) || isModal(word)
}

var isLinkWord = oneOf(`to a an the of for and or with as you i we they use is called ,`)
