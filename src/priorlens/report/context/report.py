"""All the analyses of a spec, and which results each part of a document shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import jinja2
from markupsafe import Markup

from priorlens.report.context.analysis import AnalysisView
from priorlens.report.context.claim import ClaimView
from priorlens.report.context.entry import EntryView
from priorlens.report.context.first_page import FirstPage, Layout
from priorlens.report.context.outcome import Outcome
from priorlens.report.context.topics import SharedText, Topic, merge_texts
from priorlens.report.filters.text_filters import capitalize_first_word
from priorlens.report.wording import Wording
from priorlens.results.analyses import Findings, ReportedCheck

MAX_ENTRIES_IN_PROSE = 2
MAX_LISTED_SINGLES = 6  # with more, one summary table replaces the description of each
MAX_DOUBTFUL_SECTIONS = 10
_ALL_GROUPS = "every group"
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


@dataclass(frozen=True)
class LegendRow:
    outcome: Outcome
    label: Markup
    meaning: Markup
    verdicts: list[str]  # the values of the `verdict` column that occur with this outcome


@dataclass(eq=False, repr=False)
class ReportView:
    findings: Findings
    environment: jinja2.Environment

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.environment, ["report", "verdicts"], self)

    @cached_property
    def first_page(self) -> FirstPage:
        return FirstPage(self)

    @cached_property
    def analyses(self) -> tuple[AnalysisView, ...]:
        return tuple(
            AnalysisView(analysis, number, self.findings.rules, self.environment)
            for number, analysis in enumerate(self.findings.analyses, 1)
        )

    @cached_property
    def entries(self) -> tuple[EntryView, ...]:
        def get_entry_name(analysis: AnalysisView) -> str:
            return group.name if (group := analysis.findings.group) else analysis.name

        table_count = len({get_entry_name(view) for view in self.analyses if view.is_table})
        groups = groupby(self.analyses, get_entry_name)
        return tuple(EntryView(name, tuple(members), table_count) for name, members in groups)

    @cached_property
    def tables(self) -> list[EntryView]:
        return [entry for entry in self.entries if entry.first.is_table]

    @cached_property
    def singles(self) -> list[ClaimView]:
        """The result of each analysis that is not a table."""
        return [analysis.only_claim for analysis in self.analyses if not analysis.is_table]

    @property
    def is_planned(self) -> bool:
        """No analysis has data yet."""
        return all(analysis.is_planned for analysis in self.analyses)

    @property
    def has_many_singles(self) -> bool:
        return len(self.singles) > MAX_LISTED_SINGLES

    @property
    def layout(self) -> Layout:
        if len(self.entries) > 1:
            return Layout.SEVERAL
        return Layout.ONE_TABLE if self.tables else Layout.ONE_CLAIM

    @cached_property
    def single_sections(self) -> list[ClaimView]:
        """Every single claim, or if there are many, the first doubtful ones."""
        if not self.has_many_singles:
            return self.singles
        return [claim for claim in self.singles if claim.is_doubtful][:MAX_DOUBTFUL_SECTIONS]

    @cached_property
    def sections(self) -> list[ClaimView]:
        """Every result that has a section, in the audit's order."""
        return [
            *self.single_sections,
            *(claim for entry in self.tables for claim in entry.sections),
        ]

    @property
    def mismatches(self) -> list[ReportedCheck]:
        return [check for check in self.findings.reported if not check.matches]

    @cached_property
    def counted_analyses(self) -> list[AnalysisView]:
        """The tables whose rows are counted by their support with and without the prior."""
        return [
            analysis
            for analysis in self.analyses
            if analysis.is_table and analysis.claim and analysis.counts.assessed
            if not analysis.wording.prior_is_known
        ]

    @property
    def listed_entries(self) -> list[EntryView]:
        """The entries that page one describes one by one."""
        return self.tables if self.has_many_singles else list(self.entries)

    @cached_property
    def shared_criterion(self) -> Markup | None:
        """The criterion of the single claims, if they all have the same."""
        criteria = {claim.analysis.wording.criterion() for claim in self.singles}
        return criteria.pop() if len(criteria) == 1 else None

    @property
    def is_described_in_prose(self) -> bool:
        """False if the methods tabulate the analyses."""
        return len(self.entries) <= MAX_ENTRIES_IN_PROSE

    def covers_all(self, names: Sequence[str]) -> bool:
        is_one_entry = self.layout is not Layout.SEVERAL and _ALL_GROUPS in names
        return is_one_entry or {entry.name for entry in self.entries} <= set(names)

    @cached_property
    def reference_priors(self) -> list[Markup]:
        """The distinct priors that stand for "without the prior"."""
        analyses = (entry.first for entry in self.entries)
        texts = (
            analysis.wording.reference_prior() for analysis in analyses if analysis.has_data_view
        )
        return list(dict.fromkeys(filter(None, texts)))

    @property
    def uses_likelihood_ratio(self) -> bool:
        return any(
            analysis.findings.table["log_likelihood_ratio"].count()
            for analysis in self.analyses
            if not analysis.wording.prior_is_known
        )

    @property
    def adjusted_analyses(self) -> list[AnalysisView]:
        return [analysis for analysis in self.analyses if analysis.is_adjusted]

    @cached_property
    def alternative_kinds(self) -> set[str]:
        """The kinds of alternative prior that were tried."""
        counts = (count for view in self.analyses for count in view.checks.alternatives)
        results = (result for claim in self.sections for result in claim.detail.alternatives)
        kinds = {count.alternative.kind for count in counts}
        return kinds | {result.alternative.kind for result in results}

    @property
    def has_alternatives(self) -> bool:
        return bool(self.alternative_kinds)

    @property
    def has_unknown_priors(self) -> bool:
        return any(analysis.prior.kind in ("posterior", "fitted") for analysis in self.analyses)

    @property
    def has_doubtful_results(self) -> bool:
        return any(
            analysis.counts.supported > analysis.counts.both or analysis.counts.data_only
            for analysis in self.analyses
        )

    @cached_property
    def claims_with_power(self) -> list[ClaimView]:
        """The single claims whose power curve the appendix draws."""
        claims = [] if self.has_many_singles else self.singles
        return [claim for claim in claims if claim.is_judged and claim.plots and claim.plots.power]

    def collect_topics(self, macro_name: str) -> list[Topic]:
        """The notes that each analysis's macros called `macro_name` add, merged by title."""
        pairs: dict[str, list[tuple[str, Markup]]] = {}
        for analysis in self.analyses:
            for note in analysis.wording.collect_notes(macro_name):
                pairs.setdefault(note.title, []).append((self.get_name(analysis), note.text))
        return [self._build_topic(title, named_texts) for title, named_texts in pairs.items()]

    def _build_topic(self, title: str, named_texts: list[tuple[str, Markup]]) -> Topic:
        entries = tuple(
            SharedText(self._collapse_groups(shared.names), shared.text)
            for shared in merge_texts(named_texts)
        )
        return Topic(title, entries, self._collapse_groups([name for name, _ in named_texts]))

    def get_name(self, analysis: AnalysisView) -> str:
        """For a `by` group, such as "Cluster 3"; with several entries, "Markers, cluster 3"."""
        if (group := analysis.findings.group) is None:
            return analysis.name
        name = f"{group.column} {group.value}"
        is_qualified = self.layout is Layout.SEVERAL
        return f"{group.name}, {name}" if is_qualified else capitalize_first_word(name)

    def _collapse_groups(self, names: Sequence[str]) -> tuple[str, ...]:
        """Replaces the names of all the groups of an entry by one name."""
        for entry in (entry for entry in self.tables if entry.is_split):
            members = set(map(self.get_name, entry.members))
            if members <= set(names):
                names = [self._name_all_groups(entry), *(n for n in names if n not in members)]
        return tuple(names)

    def _name_all_groups(self, entry: EntryView) -> str:
        return entry.name if self.layout is Layout.SEVERAL else _ALL_GROUPS

    @cached_property
    def caveats(self) -> list[Topic]:
        return self.collect_topics("caveats")

    @cached_property
    def actions(self) -> list[Topic]:
        return sorted(self.collect_topics("actions"), key=lambda topic: topic.title == "source")

    def collect_texts(self, macro_name: str, *args: object) -> tuple[SharedText, ...]:
        """The distinct outputs of each entry's macro called `macro_name`."""
        return merge_texts(
            (entry.name, getattr(entry.first.wording, macro_name)(*args)) for entry in self.entries
        )

    @property
    def limits(self) -> Markup:
        """The models' unverified assumptions, with each sentence once."""
        texts = (shared.text for shared in self.collect_texts("limits"))
        sentences = (sentence for text in texts for sentence in _SENTENCE_END.split(str(text)))
        return Markup(" ".join(dict.fromkeys(sentences)))

    @property
    def singles_by_outcome(self) -> list[list[ClaimView]]:
        """The single claims, grouped by the phrase for their outcome, doubtful ones first."""
        groups: dict[Markup, list[ClaimView]] = {}
        for claim in sorted(self.singles, key=lambda claim: list(Outcome).index(claim.outcome)):
            groups.setdefault(claim.label, []).append(claim)
        return list(groups.values())

    @property
    def legend(self) -> list[LegendRow]:
        """Each phrase that occurs, in the order of Outcome."""
        verdicts: dict[tuple[Outcome, Markup, Markup], set[str]] = {}
        for analysis in self.analyses:
            rows = analysis.reported_rows.select("outcome", "verdict")
            for name, verdict in (rows.unique() if analysis.is_table else rows).rows():
                outcome, wording = Outcome(name), analysis.wording
                key = (outcome, wording.label(outcome), wording.explain(outcome))
                verdicts.setdefault(key, set()).add(verdict)
        rows_by_outcome = sorted(verdicts.items(), key=lambda item: list(Outcome).index(item[0][0]))
        return [LegendRow(*key, sorted(values)) for key, values in rows_by_outcome]
