"""Tables as survey and crowd platforms export them, without what is not a vote.

Each function knows one platform by its headings. To add one, put it in `PLATFORMS`.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

import pandas as pd

from lacpaper.core.columns import plain
from lacpaper.layouts.context import Context, as_names
from lacpaper.layouts.numbers import is_among
from lacpaper.numerics.arrays import Bools

_QUALTRICS = re.compile(
    "(Start|End|Recorded)Date|Status|IPAddress|Progress|Duration .*|Finished|Recipient.*"
    r"|External(Data)?Reference|Location.*|DistributionChannel|UserLanguage|Q_.*|.*_(TEXT|DO(_\d+)?)",
    re.IGNORECASE,
)
_SURVEY_MONKEY = re.compile(
    "Collector ID|(Start|End) Date|(IP|Email) Address|(First|Last) Name|Custom Data .*",
    re.IGNORECASE,
)
_ODK = re.compile(
    "SubmissionDate|meta-.*|KEY|Submitter.*|Attachments.*|Status|ReviewState|DeviceID|Edits"
    "|FormVersion",
    re.IGNORECASE,
)


def tidied(frame: pd.DataFrame, context: Context) -> pd.DataFrame:
    """The table without its platform's own rows and columns, if it is from one."""
    for name, (headings, tidy) in PLATFORMS.items():
        titled = frame.columns[frame.columns != ""]
        if titled.is_unique and set(map(plain, titled)) >= headings:
            context.notes.append(f"{name}'s own columns, such as its dates, were set aside")
            # A column with no heading is called what pandas would call it.
            names = [str(heading) or f"Unnamed: {k}" for k, heading in enumerate(frame.columns)]
            return tidy(frame.set_axis(names, axis=1), context)
    return frame


def _qualtrics(frame: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Under the header come a row of the questions' words and a row of ImportIds."""
    first = frame[next(h for h in frame if plain(h) == "startdate")].iloc[:2].map(str).tolist()
    extra = next((k + 1 for k, cell in enumerate(first) if "ImportId" in cell), 0)
    worded = extra == 2 or plain(first[0]) == "startdate"
    words, frame = frame.iloc[0], frame.iloc[max(extra, worded) :]
    names = {heading: heading for heading in frame if not _QUALTRICS.fullmatch(heading)}
    grids: dict[str, list[str]] = {}
    for heading in names if worded else ():
        if match := re.fullmatch(r"(.+)[_ ]\d+", heading):
            grids.setdefault(match[1], []).append(heading)
    asked = set()
    for tag, grid in grids.items():
        # The words are "Question - item", and either part may hold a dash of its own.
        pieces = zip(
            *(re.split(" [-–—] ", str(words[heading]))[:-1] for heading in grid), strict=False
        )
        question = " - ".join(p[0] for p in takewhile(lambda p: len(set(p)) == 1, pieces))
        title = f"{tag}: {question}" if question in asked else question
        asked.add(question)
        for heading in grid if question else ():
            names[heading] = f"{title} [{words[heading][len(question) + 3 :]}]"
    for heading in (heading for heading in frame if plain(heading) == "status"):
        trials = ["1", "2", "8", "9", "12", "17", "Survey Preview", "Survey Test", "Spam"]
        frame = _without(frame, is_among(frame[heading], trials), "previews and spam", context)
    return _renamed(frame, names, context, annotator="ResponseId")


def _survey_monkey(frame: pd.DataFrame, context: Context) -> pd.DataFrame:
    """A question heads only the first of its columns, and the second row has their items."""
    headings = frame.columns.to_series()
    questions = headings.mask(headings.str.startswith("Unnamed: ")).ffill()
    items, spans = frame.iloc[0], questions.duplicated(keep=False)
    if pd.notna(items[next(h for h in frame if plain(h) == "respondentid")]):
        items = pd.Series(pd.NA, frame.columns)  # The second row has been deleted.
    else:
        frame = frame.iloc[1:]
    names = {
        h: f"{questions[h]} [{items[h]}]" if spans[h] and pd.notna(items[h]) else h
        for h in frame
        if not _SURVEY_MONKEY.fullmatch(h)
    }
    return _renamed(frame, names, context, annotator="Respondent ID")


def _mturk(frame: pd.DataFrame, context: Context) -> pd.DataFrame:
    """A HIT is a problem, and the requester's own columns begin with Input. or Answer."""
    for heading in (heading for heading in frame if plain(heading) == "assignmentstatus"):
        rejected = is_among(frame[heading], ["Rejected"])
        frame = _without(frame, rejected, "rejected assignments", context)
    own = {h: h.partition(".")[2] for h in frame if h.lower().startswith(("input.", "answer."))}
    names = {h: name if list(own.values()).count(name) == 1 else h for h, name in own.items()}
    return _renamed(
        frame, names or {h: h for h in frame}, context, problem="HITId", annotator="WorkerId"
    )


def _odk(frame: pd.DataFrame, context: Context) -> pd.DataFrame:
    """A rank question's answer is its choices, with spaces between them."""
    context.options = replace(context.options, separator=context.options.separator or "space")
    return _renamed(frame, {h: h for h in frame if not _ODK.fullmatch(h)}, context)


def _without(frame: pd.DataFrame, rows: Bools, why: str, context: Context) -> pd.DataFrame:
    context.left_out[why] += int(rows.sum())
    return frame[~rows]


def _renamed(
    frame: pd.DataFrame, names: Mapping[str, str], context: Context, **parts: str
) -> pd.DataFrame:
    """Keep the columns in `names`, under their new names, and any that the options name."""
    given = context.options
    named = parts | dict(given.named)
    wanted = {plain(n) for name in named.values() for n in (name, *as_names(name))}
    wanted |= set(map(plain, given.ignore))
    columns = [names.get(heading, heading) for heading in given.columns]
    names = {heading: heading for heading in frame if heading in columns} | dict(names)
    names |= {heading: heading for heading in frame if plain(heading) in wanted}
    context.options = replace(given, named=named, columns=columns)
    return frame[[heading for heading in frame if heading in names]].rename(columns=names)


PLATFORMS = {
    "Qualtrics": ({"startdate", "responseid"}, _qualtrics),
    "SurveyMonkey": ({"respondentid", "collectorid"}, _survey_monkey),
    "Mechanical Turk": ({"hitid", "workerid", "assignmentid"}, _mturk),
    "ODK": ({"submissiondate", "metainstanceid"}, _odk),
}
"""Name -> the plain headings that tell it, and how to tidy its table."""
