"""France's Sandre standard, as the Hub'Eau service and the Naïades portal export it."""

from measurements.parsing.formats.base import CodedColumn, FileFormat
from measurements.parsing.reference import codes
from measurements.parsing.reference.codes import make_lookup
from measurements.parsing.roles import ColumnRole

# With 2, 7 and 10 the result is the limit itself. 0 is "not analysed"; 4 and 6 are not quantities.
_find_remark = make_lookup(
    {codes.CLEAN: "1", codes.BELOW: "2 | 7 | 9 | 10", codes.ABOVE: "3 | 5 | 8", codes.FLAGGED: "0 | 4 | 6"}
)
_find_qualification = make_lookup({codes.CLEAN: "0 | 1 | 4", codes.FLAGGED: "2 | 3"})
_find_fraction = make_lookup({codes.SUSPENDED: "M.E.S. brutes"}, {codes.CLEAN: "^fraction inconnue"})

FORMAT = FileFormat(
    headers={
        ColumnRole.STATION: "CdStationMesureEauxSurface",
        ColumnRole.NAME: "LbStationMesureEauxSurface",
        ColumnRole.DATE: "date_prelevement | DatePrel",
        ColumnRole.TIME: "heure_prelevement | HeurePrel",
        ColumnRole.PARAMETER: "libelle_parametre | LbLongParamètre",
        ColumnRole.VALUE: "RsAna",
        ColumnRole.UNIT: "symbole_unite | SymUniteMesure",
        ColumnRole.LIMIT: "limite_quantification | LqAna",
        ColumnRole.METHOD: "nom_methode_analyse | NomMethAna",
        ColumnRole.LABORATORY: "nom_laboratoire | NomLaboratoire",
        ColumnRole.SAMPLE: "code_prelevement | CdPrelevement",
        ColumnRole.COMMENT: "commentaires_resultat_analyse | CommentairesAna | ComResultatAna",
        ColumnRole.DEPTH: "ProfondeurPrel",
        ColumnRole.WATER_BODY: "nom_cours_eau",
        ColumnRole.IGNORE: "code_support | code_fraction | code_methode_analyse",  # their names are read
    },
    coded_columns=[
        CodedColumn(ColumnRole.QUALIFIER, "code_remarque | CdRqAna", _find_remark),
        CodedColumn(ColumnRole.STATUS, "code_qualification | CdQualAna", _find_qualification),
        CodedColumn(
            ColumnRole.STATUS, "code_statut | CdStatutAna", make_lookup({codes.CLEAN: "1 | 2 | 3 | 4"})
        ),
        CodedColumn(ColumnRole.FRACTION, "libelle_fraction | LbFractionAnalysee", _find_fraction),
        CodedColumn(
            ColumnRole.MEDIUM,
            "libelle_support | LbSupport",
            make_lookup({}, {codes.SEDIMENT: "en suspension"}),
        ),
    ],
)
