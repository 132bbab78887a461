"""The codes and short names that stand beside an amount of money."""

import pyarrow as pa
import pyarrow.compute as pc

# ISO 4217, with some that were lately withdrawn. Any three capitals would also take in ids such as INV 1001.
CODES = """
    AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF CLP
    CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF
    IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK
    MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR
    SBD SCR SDG SEK SGD SHP SLE SLL SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS
    VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG ZWL
"""
SHORT_NAMES = "RMB CNH RM Rs Rp Fr Kč kr Kr zł lei 円 元"
NAME = rf"(?:{'|'.join([*CODES.split(), *SHORT_NAMES.split()])})"
# Before the figures or after them, on either side of a sign or bracket.
BESIDE_AMOUNT = (
    rf"^(?P<lead>[^\pL\d]*)(?P<before>{NAME})\.?(?P<rest>[^\pL\d]*\d\PL*)$"
    rf"|^(?P<amount>\PL*\d\PL*)(?P<after>{NAME})\.?(?P<end>\)?)$"
)
# A sign, with the country that some put before the dollar's.
SYMBOL = r"(?:\b(?:us|au?|ca?|hk|nz|sg?|nt|mx|r)\$|[^\P{Sc}¢])"


def split_currency(text: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each text without its currency's name, and that name, which is null where there is none."""
    # The whole pattern is slow to compile, and most columns have no use for it.
    if not pc.match_substring_regex(text, NAME).true_count:
        return text, pa.nulls(len(text), text.type)
    parts = pc.extract_regex(text, BESIDE_AMOUNT)

    def joined(*names: str) -> pa.Array:
        return pc.binary_join_element_wise(*(pc.struct_field(parts, name) for name in names), "")

    amounts = pc.binary_join_element_wise(
        pc.utf8_trim_whitespace(joined("lead", "amount")), pc.utf8_trim_whitespace(joined("rest", "end")), ""
    )
    return pc.coalesce(amounts, text), joined("before", "after")
