"""Currencies and units of measure, in English and Spanish. Every spelling is in lower case and without accents."""

from decimal import Decimal
from typing import Literal, NamedTuple

Kind = Literal[
    "number", "money", "percent", "duration", "length", "area", "volume", "mass", "speed", "temperature", "data",
    "energy", "date", "time",
]  # fmt: skip


class Unit(NamedTuple):
    """Units of one `base` convert into each other by their `size`."""

    name: str
    kind: Kind
    base: str
    size: Decimal


NO_UNIT = Unit("", "number", "", Decimal(1))

# Each line gives a size and its spellings. The first spelling names the unit, and an underscore stands for a space.
_MEASURES: dict[tuple[Kind, str], str] = {
    ("percent", "percent"): """1 percent % per_cent pct por_ciento
        1 percentage_point percentage_points pp punto_porcentual puntos_porcentuales
        0.01 basis_point basis_points bps puntos_basicos""",
    ("duration", "second"): """0.001 millisecond milliseconds ms milisegundos
        1 second seconds sec secs segundo segundos
        60 minute minutes min mins minuto minutos
        3600 hour hours h hr hrs hora horas
        86400 day days calendar_day calendar_days dia dias dias_naturales
        604800 week weeks wk wks semana semanas
        1209600 fortnight fortnights
        2629800 month months calendar_month calendar_months mes meses
        7889400 trimestre trimestres
        15778800 semestre semestres
        31557600 year years yr yrs calendar_year calendar_years ano anos
        315576000 decade decades decada decadas
        3155760000 century centuries siglo siglos""",
    ("duration", "working day"): """1 working_day working_days business_day business_days dia_habil dias_habiles
        1 dia_laborable dias_laborables""",
    ("length", "metre"): """0.001 millimetre millimetres millimeter millimeters mm milimetro milimetros
        0.01 centimetre centimetres centimeter centimeters cm centimetro centimetros
        1 metre metres meter meters m metro metros
        1000 kilometre kilometres kilometer kilometers km kms kilometro kilometros
        0.0254 inch inches pulgada pulgadas
        0.3048 foot feet ft pies
        0.9144 yard yards yd yarda yardas
        1609.344 mile miles mi milla millas""",
    ("area", "square metre"): """1 square_metre square_metres square_meter square_meters m2 m² sqm sq_m metros_cuadrados
        0.09290304 square_foot square_feet sq_ft sqft pies_cuadrados
        1000000 square_kilometre square_kilometres square_kilometers km2 km² sq_km kilometros_cuadrados
        2589988.110336 square_mile square_miles sq_mi millas_cuadradas
        10000 hectare hectares hectarea hectareas
        4046.8564224 acre acres""",
    ("volume", "litre"): """0.001 millilitre millilitres milliliter milliliters ml mililitros
        1 litre litres liter liters l litro litros
        1000 cubic_metre cubic_metres cubic_meters m3 m³ metros_cubicos
        3.785411784 gallon gallons galon galones""",
    ("mass", "gram"): """0.000001 microgram micrograms mcg µg μg microgramos
        0.001 milligram milligrams mg miligramo miligramos
        1 gram grams g gramo gramos
        1000 kilogram kilograms kg kgs kilo kilos kilogramo kilogramos
        1000000 tonne tonnes ton tons tonelada toneladas
        28.349523125 ounce ounces oz onza onzas
        453.59237 lb lbs pound pounds libra libras""",
    ("speed", "km/h"): """1 km/h kph kmh kilometres_per_hour kilometers_per_hour km_per_hour kilometros_por_hora
        1.609344 mph miles_per_hour miles_an_hour millas_por_hora""",
    ("temperature", "celsius"): "1 celsius °c ºc °_c degrees_celsius degrees_c grados_celsius grados_centigrados",
    ("temperature", "fahrenheit"): "1 fahrenheit °f ºf °_f degrees_fahrenheit degrees_f grados_fahrenheit",
    ("temperature", "degree"): "1 degree degrees ° grado grados",
    ("data", "byte"): """1000 kilobyte kilobytes kb
        1000000 megabyte megabytes mb
        1000000000 gigabyte gigabytes gb
        1000000000000 terabyte terabytes tb""",
    ("energy", "kwh"): """1 kwh kilowatt_hours
        1000 mwh megawatt_hours
        1000000 gwh gigawatt_hours""",
    ("money", "EUR"): "1 EUR € euro euros",
    ("money", "USD"): "1 USD $ us$ dollar dollars us_dollars dolar dolares",
    ("money", "GBP"): "1 GBP £ pounds_sterling libras_esterlinas",
    ("money", "JPY"): "1 JPY ¥ yen yenes",
    ("money", "CNY"): "1 CNY rmb yuan yuanes",
    ("money", "CHF"): "1 CHF franc francs francos",
    ("money", "INR"): "1 INR ₹ rs rupee rupees rupias",
    ("money", "CAD"): "1 CAD c$ ca$ canadian_dollars",
    ("money", "AUD"): "1 AUD a$ au$ australian_dollars",
    ("money", "MXN"): "1 MXN mx$ peso pesos",
}


def _by_spelling() -> dict[str, Unit]:
    units: dict[str, Unit] = {}
    for (kind, base), lines in _MEASURES.items():
        for line in lines.splitlines():
            size, *spellings = (word.replace("_", " ") for word in line.split())
            units |= dict.fromkeys(map(str.lower, spellings), Unit(spellings[0], kind, base, Decimal(size)))
    return units


UNITS = _by_spelling()
# What a spelling can mean besides: a pound is also money, and several currencies share a sign.
_ALSO = {
    **dict.fromkeys(("pound", "pounds", "libra", "libras"), (UNITS["gbp"],)),
    **dict.fromkeys(("dollar", "dollars", "dolares"), (UNITS["cad"], UNITS["aud"])),
    "$": (UNITS["cad"], UNITS["aud"], UNITS["mxn"]),
    **dict.fromkeys(("degree", "degrees", "°", "grado", "grados"), (UNITS["celsius"], UNITS["fahrenheit"])),
    "¥": (UNITS["cny"],),
}


def units_of(spelling: str) -> tuple[Unit, ...]:
    """Every unit that a spelling can mean, the usual one first."""
    return (UNITS[spelling], *_ALSO.get(spelling, ())) if spelling in UNITS else ()
