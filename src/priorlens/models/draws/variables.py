"""Resolves the names in a spec to the variables of a file, before any draw is read."""

from collections.abc import Sequence

from priorlens import limits
from priorlens.errors import SourceLocation, suggest_names
from priorlens.io.formats.draws.draws_file import DIVERGENT, DrawsFile, Group, Variable
from priorlens.io.formats.draws.names import split_element_name
from priorlens.spec.values import ValueOrColumn

_DEFAULT_NAMES = {
    Group.LOG_PRIOR: ("lprior", "log_prior"),
    Group.LOG_LIKELIHOOD: ("log_lik", "log_likelihood"),
}


def check_parameter_count(count: int, location: SourceLocation) -> None:
    if count > limits.MAX_PARAMETERS:
        raise location.make_error(
            f"more than {limits.MAX_PARAMETERS:,} parameters are named",
            "Audit fewer in one analysis.",
            f"{count:,}",
        )


def find_variable(file: DrawsFile, name: ValueOrColumn, *groups: Group) -> Variable:
    """From the first of `groups` that has it."""
    for group in groups:
        if variable := file.find_variable(name.text, group):
            return variable
    raise file.make_missing_variable_error(name.text, name.location)


def find_parameters(
    file: DrawsFile, names: Sequence[ValueOrColumn], group: Group
) -> list[Variable]:
    variables = list(dict.fromkeys(find_variable(file, name, group) for name in names))
    if any(variable.element_count == 0 for variable in variables):
        raise names[0].location.make_error("a parameter has no elements", "Leave it out.")
    check_parameter_count(sum(variable.element_count for variable in variables), names[0].location)
    return variables


def find_divergences(file: DrawsFile) -> Variable | None:
    return file.find_variable(DIVERGENT) or file.find_variable("diverging", Group.SAMPLE_STATS)


def _find_whole_group(file: DrawsFile, group: Group) -> list[Variable]:
    return [
        variable
        for name in file.list_variables(group)
        if (variable := file.find_variable(name, group))
    ]


def _find_default_density(file: DrawsFile, group: Group) -> list[Variable]:
    if variables := _find_whole_group(file, group):
        return variables
    candidates = (file.find_variable(name) for name in _DEFAULT_NAMES[group])
    return [variable for variable in candidates if variable][:1]


def _find_named_density(
    file: DrawsFile, name: ValueOrColumn, group: Group, parameters: Sequence[Variable]
) -> list[Variable]:
    """PyMC names each term of a group after its parameter, so the group is searched first."""
    if variable := file.find_variable(name.text, group):
        return [variable]
    variable = file.find_variable(name.text)
    terms = file.list_variables(group)
    if variable is None:
        if terms and name.text in _DEFAULT_NAMES[group]:
            return _find_whole_group(file, group)
        if terms:
            fix = suggest_names(name.text, terms, "variables there")
            message = f"{file.name}'s {group} group has no such variable"
            raise name.location.make_error(message, fix, name.text)
        raise file.make_missing_variable_error(name.text, name.location)
    stems = {split_element_name(parameter.name)[0].casefold() for parameter in parameters}
    is_parameter = split_element_name(variable.name)[0].casefold() in stems
    if is_parameter and name.text not in _DEFAULT_NAMES[group]:
        raise name.location.make_error(
            f"`{group}` names a parameter, whose draws are not a log density",
            f"Name the variable that holds the log density, such as {_DEFAULT_NAMES[group][0]}.",
            name.text,
        )
    return [variable]


def find_log_density(
    file: DrawsFile, names: Sequence[ValueOrColumn], group: Group, parameters: Sequence[Variable]
) -> list[Variable]:
    """The variables whose elements sum to the log prior or the log likelihood."""
    variables = [
        variable
        for name in names
        for variable in _find_named_density(file, name, group, parameters)
    ] or _find_default_density(file, group)
    for variable in variables:
        if variable.is_grouped_by_text and group == Group.LOG_PRIOR:
            raise SourceLocation(file.name).make_error(
                "the log prior varies with a grouping column, so the table may hold several fits",
                "Give each fit its own file.",
                variable.name,
            )
    return list(dict.fromkeys(variables))
