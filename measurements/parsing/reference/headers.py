"""Column headers in English, Turkish, Spanish, Portuguese, French and German.

Headers that belong to one publisher are in `formats`.
"""

import re

from measurements.parsing.roles import ColumnRole
from measurements.parsing.text import make_key_set

# In order of preference within each role.
HEADERS = {
    ColumnRole.STATION: """
        station code | station id | site code | site id | site number | station number | station no
        monitoring location | location id | location code | station identifier | stn code | stn id
        station key | site ref | istasyon kodu | istasyon no | istasyon numarası | nokta kodu | nokta no
        izleme noktası kodu | código estación | código de estación | código de la estación | cod estación
        id estación | clave sitio | código punto | código ponto | código do ponto | cod ponto | código estação
        código da estação | code station | messstellennummer | messstellen nr | messstellen id | mst nr
        stationsnummer | pegelnummer | station | site | stn | istasyon | estación | estação | ponto | punto
        sampling point | sample point | sampling station | sampling site | monitoring station
        monitoring site | sample site | sys_loc_code | messstelle | messstation | messpunkt | probenahmestelle
        probestelle | point de prélèvement | point de mesure""",
    ColumnRole.NAME: """
        station name | site name | istasyon adı | nokta adı | numune noktası | örnekleme noktası
        izleme noktası | ölçüm noktası | numune alma noktası | numune yeri | numune alma yeri
        numunenin alındığı yer | nombre estación | nombre de la estación | nombre del sitio
        punto de muestreo | estación de muestreo | sitio de muestreo | nome da estação | nome do ponto
        ponto de coleta | ponto de amostragem | local de coleta | libellé station | messstellenname
        messstellenbezeichnung | stationsname | pegelname | sitio | sitios | sample location
        sampling location | location | yer | mevki | nokta | lugar | local | localização | lieu | standort
        name | adı | ad | nombre | nome | nom | label""",
    ColumnRole.CODE: "code | kod | kodu | código | numune kodu | notation | clave",
    ColumnRole.DATE: """
        sample date | sampling date | sample date time | collection date | date collected | date sampled
        date of sampling | collect date | numune tarihi | numune alma tarihi | numune alım tarihi
        örnekleme tarihi | ölçüm tarihi | fecha de muestreo | fecha muestreo | fecha de toma | fecha toma
        fecha realización | fecha de medición | data coleta | data da coleta | data de coleta
        data de amostragem | data da amostragem | date de prélèvement | probenahmedatum | probedatum
        entnahmedatum | messdatum | unix timestamp | date time | date and time | date | tarih | tarih saat
        fecha | fecha hora | fecha y hora | data | data hora | data e hora | datum | datum zeit
        datum uhrzeit | zeitpunkt | zeitstempel | timestamp | timestamp as datetime | date time stamp
        observation date | measurement date | visit date | activity date | result date | monitoring date
        start date | local date time | zaman | dates | horodatage""",
    ColumnRole.TIME: """
        sample time | sampling time | collection time | time collected | time | saat | numune saati
        numune alma saati | hora | hora coleta | hora da coleta | hora de muestreo | hora muestreo | horário
        heure | uhrzeit | zeit | start time | time of day | activity time | hour""",
    ColumnRole.ZONE: """
        time zone | tz | utc offset | saat dilimi | zona horaria | fuso horário | fuseau horaire
        zeitzone""",
    ColumnRole.YEAR: "year | yıl | año | ano | yr | année | jahr",
    ColumnRole.QUARTER: "quarter | qtr | çeyrek | trimestre | quartal",
    ColumnRole.MONTH: "month | ay | mes | mois | monat",
    ColumnRole.DAY: "day | gün | día | jour | tag",
    ColumnRole.DAY_OF_YEAR: "day of year | doy | yday | julian day | yılın günü | día del año | dia do ano",
    ColumnRole.MINUTE: "minute | dakika | minuto",
    ColumnRole.PARAMETER: """
        parameter | parameter name | characteristic | analyte | analyte name | determinand | variable
        variable name | parameter code | param | parametre | parametre adı | parametreler | parámetro
        parámetros | parameters | constituent | indicator | analiz | analito | variável | test name | test
        chemical name | determinación | ensayo | ensaio | determinant | propiedad observada | analiz adı
        nom paramètre | paramètres | messgröße | kenngröße | stoff | stoffname | parameterbezeichnung""",
    ColumnRole.VALUE: """
        value | result | result value | measure value | measured value | measurement | reading | concentration
        değer | sonuç | analiz sonucu | ölçüm sonucu | ölçüm değeri | ölçüm | valor | resultado | valeur
        résultat | messwert | wert | ergebnis | tagesmittelwert | values | results | observation""",
    ColumnRole.UNIT: """
        unit | units | result unit | result units | unit of measure | unit name | uom | birim | birimi
        unidad | unidades | unidade | unidad de medida | unidade de medida | unité | unité de mesure | einheit
        maßeinheit | unit code | value units""",
    ColumnRole.FRACTION: "filtered | field filtered | total or dissolved",
    ColumnRole.BASIS: "expressed as | reported as",
    ColumnRole.QUALIFIER: """
        qualifier | sign | sinal | signo | signe | vorzeichen | işaret | ResQualCode | ResultQualCode
        remark code | detection condition | operator | censor code""",
    ColumnRole.FLAG: "flag",
    ColumnRole.CENSORED: """
        censored | is censored | below detection | below loq | below lod | non detect
        below detection limit""",
    ColumnRole.DETECTED: "detect flag | detected | detect",
    ColumnRole.VALID: "valid | is valid | usable | accepted | reportable result | geçerli | válido | gültig",
    ColumnRole.REJECTED: "rejected | invalid | suspect | flagged | excluded | outlier",
    ColumnRole.LIMIT: """
        reporting limit | quantitation limit | quantification limit | detection limit | loq | lod | mdl | rl
        method detection limit | reporting detection limit | dl | lc | lor | tayin limiti | tespit limiti
        límite de detección | límite de cuantificación | limite de detecção | limite de quantificação
        limite de quantification | limite de détection | bestimmungsgrenze | nachweisgrenze | lq | ld | bg""",
    ColumnRole.LIMIT_UNIT: "detection limit unit | mdl unit | reporting limit unit",
    ColumnRole.SAMPLE_TYPE: """
        sample type | sample type code | qc type | qa type | numune türü | numune tipi | tipo de muestra
        tipo de amostra | type d'échantillon | probenart | probentyp""",
    ColumnRole.MEDIUM: "sample source | sample material",
    ColumnRole.SENSOR: "sensor id | sensor serial number",
    ColumnRole.LABORATORY: """
        laboratory | lab | laboratory name | lab name | laboratuvar | laboratuvar adı | laboratorio
        laboratoire | labor""",
    ColumnRole.SAMPLE: """
        client sample id | sample name | numune adı | sample id | sample identifier | sample code | sample no
        sample number | sample ref | sample | numune no | numune | muestra | id muestra | amostra
        échantillon | probennummer | probenbezeichnung | lab sample id | lab id | lab no""",
    ColumnRole.DEPTH: """
        sample depth | sampling depth | collection depth | numune derinliği | profundidad de muestreo
        profundidade de coleta | profondeur de prélèvement | entnahmetiefe | messtiefe | probenahmetiefe
        depth | derinlik | profundidad | profundidade | profondeur | tiefe""",
    ColumnRole.DEPTH_TOP: "top depth | upper depth | depth from | start depth",
    ColumnRole.DEPTH_BOTTOM: "lower depth | depth to | end depth",
    ColumnRole.DEPTH_UNIT: "depth unit | depth units | sample depth unit | sample depth units",
    ColumnRole.LAYER: """
        layer | sample layer | relative depth | depth category | depth code | depth zone | tabaka | katman
        sample position | depth type | capa | estrato | camada | couche | schicht""",
    ColumnRole.LATITUDE: """
        latitude | lat | enlem | latitud | station latitude | site latitude | decimal latitude | lat dd
        latitude dd | target latitude | gps latitude | breitengrad""",
    ColumnRole.LONGITUDE: """
        longitude | lon | long | lng | boylam | longitud | station longitude | site longitude
        decimal longitude | long dd | lon dd | longitude dd | target longitude | gps longitude
        längengrad""",
    ColumnRole.ELEVATION: "elevation | altitude | altitud | rakım | kot | yükseklik | elevación",
    ColumnRole.WATER_BODY: """
        water body | river | stream | water body name | akarsu | su kütlesi | río | sistema hídrico
        cours d'eau | gewässer""",
    ColumnRole.ORDER: "order | river order | river km",
    ColumnRole.WATER_TYPE: """
        water_body_type | water type | station type | site type | su kütlesi türü | istasyon türü
        tipo de cuerpo de agua | tipo cuerpo de agua | tipo de sistema hídrico""",
    ColumnRole.BASIN: """
        basin | river basin | main basin | catchment | watershed | havza | havza adı | cuenca | bacia
        bassin | einzugsgebiet""",
    # Regulatory limits, uncertainties, and coordinates on an unknown grid.
    ColumnRole.IGNORE: """
        limit | limit value | standard | guideline | criterion | uncertainty | sınır değer | belirsizlik
        ölçüm belirsizliği | límite | límite permisible | valor límite | norma | incertidumbre | vmp | padrão
        incerteza | incertitude | grenzwert | easting | northing | ostwert | nordwert | rechtswert
        hochwert""",
}
# From these headers on, a column may be a sensor's depth reading, or a description of a station.
FIRST_PLAIN_DEPTH, FIRST_PLAIN_NAME = "depth", "location"
# Headers of a sample's name, as opposed to its serial number.
SAMPLE_NAME_HEADERS = make_key_set("sample name | numune adı | client sample id | probenbezeichnung")
# French and German laboratories report nutrients as the ion unless they say otherwise.
ION_CONVENTION_HEADER = re.compile(
    r"^datum$|messst|messwert|einheit|sauerstoff|leitfähigkeit|wasser|oxygène|prélèvement|prelevement"
    r"|résultat|unité|paramètre|température",
    re.IGNORECASE,
)

# A header made of these words alone, such as "Estación de monitoreo", has the role in `PHRASE_ROLES`.
PHRASE_WORDS = {
    "station": """
        station | stations | site | sites | stn | location | istasyon | istasyonu | nokta | noktası
        estación | estaciones | estação | estações | sitio | ponto | pontos | punto | puntos | messstelle""",
    "code": """
        id | code | no | nr | number | num | numéro | ref | identifier | cod | código | clave | kod
        kodu""",
    "name": "name | nombre | nome | nom | adı",
    "date": "date | datetime | timestamp | tarih | tarihi | fecha | datum",
    "time": "time | hora | tiempo | saat | saati | heure | uhrzeit",
    "": """de | del | da | do | du | la | der | of | the | y | et | sample | sampling | sampled | monitoring
        collection | collected | wq | field | muestreo | monitoreo | medición | toma | coleta | amostragem
        monitoramento | numune | ölçüm | örnekleme | izleme | alma | prélèvement | mesure | probenahme""",
}
PHRASE_ROLES = {
    ("station",): ColumnRole.STATION,
    ("code", "station"): ColumnRole.STATION,
    ("name", "station"): ColumnRole.NAME,
    ("date",): ColumnRole.DATE,
    ("date", "time"): ColumnRole.DATE,
    ("time",): ColumnRole.TIME,
}

# A header made of these keywords and `KEYWORD_FILLERS`, such as "Lab QC flag", has the first role that fits.
KEYWORDS = {
    ColumnRole.COMMENT: """
        comment | comments | note | notes | açıklama | notlar | yorum | comentario | comentarios
        observaciones | observações | observação | commentaire | commentaires | kommentar | anmerkung""",
    ColumnRole.METHOD: """
        method | metot | metod | yöntem | yöntemi | método | méthode | methode | verfahren | sop""",
    ColumnRole.QUALIFIER: """
        qualifier | qualifiers | qual | flag | flags | qc | qa | qaqc | quality | validity | kalite | calidad
        qualidade | qualité | qualification | qualität | kennzeichen | niteleyici | calificador""",
    ColumnRole.REMARK: "remark | remarks | rmk | remarque | remarques | bemerkung | bemerkungen",
    ColumnRole.STATUS: "status | approval | validation | statut | durum | durumu | prüfstatus",
    ColumnRole.MEDIUM: "medium | media | matrix | matriz | matrice | matris | ortam | ortamı | support",
    ColumnRole.FRACTION: "fraction | fracción | fração | fraktion | fraksiyon",
    ColumnRole.BASIS: "speciation",
    ColumnRole.STATISTIC: """
        statistic | statistical | stat | aggregation | istatistik | statistique | statistik""",
}
KEYWORD_FILLERS = make_key_set("""
    data | result | results | value | measure | measurement | sample | activity | lab | laboratory
    field | analysis | analytical | test | validator | interpreted | review | control | code | codes | cd
    id | name | text | type | level | base | veri | sonuç | numune | analiz | kod | kodu | código | dato
    datos | dado | de | del | do | du | la | analyse | daten | indicator | 1 | 2 | 3""")

# Words that, before or after the header of a column of values, make another column its companion.
COMPANION_WORDS = {
    ColumnRole.UNIT: "unit | units | uom | birim | birimi | unidad | unidades | unidade | unité | einheit",
    ColumnRole.QUALIFIER: KEYWORDS[ColumnRole.QUALIFIER]
    + """
        cd | sign | sinal | signo | q | f | mark | problem | grade""",
    ColumnRole.LIMIT: "lod | loq | mdl | dl | rl | ld | lq",
    ColumnRole.CENSORED: "censored | cen | cens | nd | bdl",
    ColumnRole.VALID: "valid",
    ColumnRole.REJECTED: "rejected | invalid | suspect | flagged | outlier",
} | {
    role: KEYWORDS[role]
    for role in (ColumnRole.REMARK, ColumnRole.STATUS, ColumnRole.METHOD, ColumnRole.COMMENT)
}
